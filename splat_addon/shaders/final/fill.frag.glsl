// Gives a pixel with no mesh the least depth nearby, since the engine's pixel filter may take a
// surface that far.

#include "far.lib.glsl"

#pragma read image surface
#pragma uniform ivec4 u_last
#pragma write r32f result

#define SPREAD 2

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float depth = surface_load(pixel).r;
  if (depth >= FAR) {
    for (int y = -SPREAD; y <= SPREAD; y++) {
      for (int x = -SPREAD; x <= SPREAD; x++) {
        depth = min(depth, surface_load(clamp(pixel + ivec2(x, y), ivec2(0), u_last.xy)).r);
      }
    }
  }
  result_store(pixel, vec4(depth, 0.0, 0.0, 1.0));
}
