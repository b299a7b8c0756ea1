// Packs uploaded splats, all but their view-dependent colour.

#include "sh.lib.glsl"
#include "staged.lib.glsl"
#include "stored.lib.glsl"

#pragma write uvec4 heads
#pragma write uvec4 tails

void element(uint index)
{
  uint at = staged_at(index, 6u, 4u);
  vec4 rotation = vec4(staged_triple(at + 1u), staged_load(at));
  float norm = length(rotation);

  Splat splat;
  splat.position = staged_triple(staged_at(index, 0u, 3u));
  splat.scale = staged_triple(staged_at(index, 3u, 3u));
  splat.rotation = norm > 0.0 ? rotation / norm : vec4(0.0, 0.0, 0.0, 1.0);
  splat.color = 0.5 + SH_C0 * staged_sh(index, 0);
  splat.opacity = staged_load(staged_at(index, 10u, 1u));

  // One NaN would spoil every pixel under the splat, so such a splat is made invisible.
  float all_parts = dot(abs(splat.color) + abs(splat.scale), vec3(1.0)) + norm + abs(splat.opacity);
  bool broken = (floatBitsToUint(all_parts) & 0x7FFFFFFFu) > 0x7F800000u;
  splat.opacity = broken ? 0.0 : clamp(splat.opacity, 0.0, 1.0);

  heads_store(index, encode_head(splat));
  tails_store(index, encode_tail(splat));
}
