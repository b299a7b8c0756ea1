// Of the surfaces in and round a pixel, by `u_part`: the least depth, the greatest, or the share of
// the pixel that lies at the greatest. Away from edges, both depths are the pixel's own.

#pragma read image surface
#pragma uniform ivec4 u_last
#pragma uniform int u_part
#pragma write r32f result

bool is_inside(ivec2 pixel)
{
  return all(equal(pixel, clamp(pixel, ivec2(0), u_last.xy)));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float own = surface_load(pixel).r;
  float least = own;
  float greatest = own;
  float smoothed = 0.0;
  for (int i = 0; i < 4; i++) {
    ivec2 offset = ivec2(i % 3 - 1, i / 3 - 1);
    if (is_inside(pixel + offset) && is_inside(pixel - offset)) {
      vec2 sides = vec2(surface_load(pixel + offset).r, surface_load(pixel - offset).r);
      // Across a plane, one over the depth falls as much to one side as it rises to the other.
      vec2 rises = own / sides - 1.0;
      if (abs(rises.x + rises.y) > 0.25 * abs(rises.x - rises.y) + 1.0e-3) {
        least = min(least, min(sides.x, sides.y));
        greatest = max(greatest, max(sides.x, sides.y));
      }
      float weight = offset.x * offset.y == 0 ? 3.0 / 32.0 : 3.0 / 64.0;
      smoothed += weight * (log2(sides.x / own) + log2(sides.y / own));
    }
  }
  float share = (smoothed + log2(own / least)) / max(log2(greatest / least), 1.0e-6);
  vec3 parts = vec3(least, greatest, clamp(share, 0.0, 1.0));
  result_store(pixel, vec4(parts[u_part], 0.0, 0.0, 1.0));
}
