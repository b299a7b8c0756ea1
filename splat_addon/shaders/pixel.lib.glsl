// What a pixel keeps of the splats that cover it. Both rasterisers write through this.

#include "projected.lib.glsl"

#pragma write rgba16f color
#pragma write rgba32f passes if PASSES

// Weighted sums.
struct Pixel {
  vec3 color;
  vec3 passes;
};

Pixel pixel_begin()
{
  Pixel pixel;
  pixel.color = vec3(0.0);
  pixel.passes = vec3(0.0);
  return pixel;
}

// `weight` is the splat's alpha, times the share of light that gets past the splats before it.
Pixel pixel_add(Pixel pixel, float weight, vec3 color, float depth, uint flags)
{
  float mask = (flags & FLAG_MASK) != 0u ? 1.0 : 0.0;
  float holdout = (flags & FLAG_HOLDOUT) != 0u ? 1.0 : 0.0;
  Pixel sum;
  sum.color = pixel.color + weight * color;
  sum.passes = pixel.passes + weight * vec3(depth, mask, holdout);
  return sum;
}

// `alpha` is the sum of the weights.
void pixel_store(ivec2 position, Pixel pixel, float alpha)
{
  color_store(position, vec4(pixel.color, alpha));
#ifdef PASSES
  passes_store(position, vec4(pixel.passes, alpha));
#endif
}
