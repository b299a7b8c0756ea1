// Packs uploaded splats, all but their view-dependent colour.

#include "staged.lib.glsl"
#include "stored.lib.glsl"

#pragma write uvec4 heads
#pragma write uvec4 tails

void element(uint index)
{
  Stored splat = staged_splat(index);

  // One NaN would spoil every pixel under the splat, so such a splat is made invisible.
  vec4 parts = abs(vec4(splat.color, splat.opacity)) + abs(splat.rotation) + abs(splat.scale.xyzz);
  bool broken = (floatBitsToUint(dot(parts, vec4(1.0))) & 0x7FFFFFFFu) > 0x7F800000u;
  // Splats that were merged for level of detail have opacities above 1.
  splat.opacity = broken ? 0.0 : clamp(splat.opacity, 0.0, LARGEST_HALF);

  heads_store(index, encode_head(splat));
  tails_store(index, encode_tail(splat));
}
