// Takes each of a pixel's four layers for a slab of even density round its mean depth, and writes
// where the slabs start or end, as log2 of the depth.

#include "layers/cuts.lib.glsl"

#pragma read image cut1
#pragma read image cut2
#pragma read image cut3
// Of the splats before each cut, and of all.
#pragma read image sums1
#pragma read image sums2
#pragma read image sums3
#pragma read image sums4
#pragma uniform int u_ends
#pragma write rgba32f result

#define THINNEST 1.0e-4
// What shows through glass is moved to this share of its depth.
#define BEFORE_GLASS 0.98

float side(vec4 sums, float low, float high, float limit)
{
  float mean = mean_depth(sums, low, high);
  float reach = min(min(mean - low, high - mean), 0.5 * mean);
  float start = log2(max(min(mean - reach, limit), 1.0e-9));
  float end = log2(max(min(mean + reach, limit), 1.0e-9));
  return u_ends != 0 ? end : min(start, end - THINNEST);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Prior prior = load_prior(pixel);
  vec3 cuts = vec3(cut1_load(pixel).r, cut2_load(pixel).r, cut3_load(pixel).r);
  vec4 first = sums1_load(pixel);
  vec4 second = sums2_load(pixel);
  vec4 third = sums3_load(pixel);
  float limit = prior.glazed ? prior.glass * BEFORE_GLASS : FAR;
  result_store(pixel,
               vec4(side(first, min(prior.low, cuts.x), cuts.x, limit),
                    side(second - first, cuts.x, cuts.y, limit),
                    side(third - second, cuts.y, cuts.z, limit),
                    side(sums4_load(pixel) - third, cuts.z, max(prior.high, cuts.z), FAR)));
}
