// What the passes of render/layers.py know of a pixel before it is cut. Sums are as in
// pixel.lib.glsl: weighted depth first, and the weight last.

#include "far.lib.glsl"

#pragma read image surface
#pragma read image glass
// The sums of all splats, and of those before the surface, at the middle of lens and shutter.
#pragma read image all_sums
#pragma read image before_sums
// Whether those are all that the pixel will ever show.
#pragma uniform int u_exact

// Less opacity than any one splat has.
#define FAINT 1.0e-3

struct Prior {
  float surface;
  float glass;
  bool glazed;
  bool cut_at_surface;
  // No splat lies outside these depths.
  float low;
  float high;
};

Prior load_prior(ivec2 pixel)
{
  Prior prior;
  prior.surface = surface_load(pixel).r;
  prior.glass = glass_load(pixel).r;
  prior.glazed = prior.glass < prior.surface;
  prior.cut_at_surface = prior.surface < FAR;
  prior.low = 0.0;
  prior.high = FAR;
  if (u_exact != 0 && prior.cut_at_surface) {
    float before = before_sums_load(pixel).a;
    if (before > all_sums_load(pixel).a - FAINT) {
      prior.high = prior.surface;
      prior.cut_at_surface = false;
    }
    else if (before < FAINT) {
      prior.low = prior.surface;
      prior.cut_at_surface = false;
    }
  }
  return prior;
}

// Of the splats between two depths; `high` where there are none.
float mean_depth(vec4 sums, float low, float high)
{
  return sums.a > FAINT ? min(max(sums.r / sums.a, low), high) : high;
}
