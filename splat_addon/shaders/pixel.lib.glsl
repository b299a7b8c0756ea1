// What a pixel keeps of the splats that cover it. A rasteriser calls these three functions.

#include "projected.lib.glsl"

#pragma write rgba16f color
#pragma write rgba32f passes if PASSES

vec4 color_sum;
vec3 passes_sum;

void pixel_begin()
{
  color_sum = vec4(0.0);
  passes_sum = vec3(0.0);
}

// `weight` is the splat's alpha, times the share of light that gets past the splats before it.
void pixel_add(float weight, vec3 color, float depth, uint flags)
{
  color_sum += weight * vec4(color, 1.0);
#ifdef PASSES
  float mask = (flags & FLAG_MASK) != 0u ? 1.0 : 0.0;
  float holdout = (flags & FLAG_HOLDOUT) != 0u ? 1.0 : 0.0;
  passes_sum += weight * vec3(depth, mask, holdout);
#endif
}

void pixel_store(ivec2 pixel)
{
  color_store(pixel, color_sum);
#ifdef PASSES
  passes_store(pixel, vec4(passes_sum, color_sum.a));
#endif
}
