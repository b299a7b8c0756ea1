// Fades the splats whose centres boxes and spheres do not keep, as cloud/crop.py does.

// For each shape: three rows of the matrix into its unit space; then the steepness of its edge
// along each axis, and 1 for a sphere plus 2 if it keeps its inside.
uniform vec4 crops[];

Splat modify(Splat splat, Context context)
{
  vec4 point = vec4(splat.position, 1.0);
  float inside = -1.0;
  float outside = 1.0;
  for (uint row = 0u; row < uint(crops_length); row += 4u) {
    vec3 unit = point * mat3x4(crops_load(row), crops_load(row + 1u), crops_load(row + 2u));
    vec4 edge = crops_load(row + 3u);
    uint flags = uint(edge.w);
    vec3 depths = (1.0 - ((flags & 1u) != 0u ? vec3(length(unit)) : abs(unit))) * edge.xyz;
    float cover = smoothstep(0.0, 1.0, min(min(depths.x, depths.y), depths.z));
    if ((flags & 2u) != 0u) {
      inside = max(inside, cover);
    }
    else {
      outside *= 1.0 - cover;
    }
  }
  splat.opacity *= (inside < 0.0 ? 1.0 : inside) * outside;
  return splat;
}
