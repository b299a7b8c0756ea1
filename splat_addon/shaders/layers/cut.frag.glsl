// Finds one of a pixel's three cuts. The first and the third need the sums before the second.

#include "layers/cuts.lib.glsl"

#pragma read image half_sums
#pragma uniform int u_number
#pragma write r32f result

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Prior prior = load_prior(pixel);
  vec4 total = all_sums_load(pixel);
  vec4 front = half_sums_load(pixel);
  float middle = prior.glazed ? prior.glass : mean_depth(total, prior.low, prior.high);
  float cut = middle;
  if (u_number == 1) {
    bool at_surface = prior.cut_at_surface && prior.surface < middle;
    cut = at_surface ? prior.surface : mean_depth(front, min(prior.low, middle), middle);
  }
  else if (u_number == 3) {
    bool at_surface = prior.glazed || (prior.cut_at_surface && prior.surface >= middle);
    cut = at_surface ? prior.surface : mean_depth(total - front, middle, max(prior.high, middle));
  }
  result_store(pixel, vec4(cut, 0.0, 0.0, 1.0));
}
