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

// A partial is a pixel with only some of its splats, and the share of light that gets past them.
uvec4 encode_partial(Pixel pixel, float light)
{
  uvec4 words = uvec4(packHalf2x16(pixel.color.rg), 0u, 0u, 0u);
  words.y = packHalf2x16(vec2(pixel.color.b, light));
#ifdef PASSES
  words.z = floatBitsToUint(pixel.passes.x);
  words.w = packHalf2x16(pixel.passes.yz);
#endif
  return words;
}

float partial_light(uvec4 words)
{
  return unpackHalf2x16(words.y).y;
}

// `light` gets past the splats in `pixel`, which lie before those of the partial.
Pixel pixel_add_partial(Pixel pixel, float light, uvec4 words)
{
  Pixel sum;
  sum.color = pixel.color + light * vec3(unpackHalf2x16(words.x), unpackHalf2x16(words.y).x);
  sum.passes = pixel.passes + light * vec3(uintBitsToFloat(words.z), unpackHalf2x16(words.w));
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
