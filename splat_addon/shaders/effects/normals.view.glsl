// Show each splat's shortest axis, turned towards the eye, with the world's X, Y and Z as colours

Splat modify(Splat splat, Context context)
{
  vec3 normal = splat_normal(splat);
  splat.color = 0.5 + normal * (dot(normal, context.view_direction) > 0.0 ? -0.5 : 0.5);
  return splat;
}
