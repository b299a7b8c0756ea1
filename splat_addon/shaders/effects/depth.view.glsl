// Show how far away splats are, from white to black

uniform float near = 0.0; // [distance] The distance from the eye that is white
uniform float far = 20.0; // [distance] The distance from the eye that is black

Splat modify(Splat splat, Context context)
{
  float depth = dot(splat.position - context.view_origin, context.view_direction);
  float span = far == near ? 1e-30 : far - near;
  splat.color = vec3(1.0 - clamp((depth - near) / span, 0.0, 1.0));
  return splat;
}
