// A splat on the screen, in 32 bytes, and how it shades a pixel. Both rasterisers use this.

#define LEAST_ALPHA (1.0 / 255.0)
#define MOST_ALPHA 0.99
// Stored deviations are divided by this, so that a half float reaches millions of pixels.
#define DEVIATION_UNIT 256.0
// sqrt(log2(e) / 2): turns exp(-x²/2) into exp2(-x²).
#define TO_BASE_TWO 0.84932180

// Bits of Projected.flags; see Look in render/collection.py.
#define FLAG_MASK 1u
#define FLAG_HOLDOUT 2u
#define FLAG_ANTIALIASED 4u

struct Projected {
  vec2 center;    // pixels, y down
  vec2 direction; // of the longer axis
  vec2 deviation; // pixels, along and across it
  vec3 color;
  float opacity;
  float depth;
  uint flags;
};

uvec4 encode_shape(Projected splat)
{
  return uvec4(floatBitsToUint(splat.center),
               packSnorm2x16(splat.direction),
               packHalf2x16(min(splat.deviation / DEVIATION_UNIT, vec2(65504.0))));
}

uvec4 encode_tint(Projected splat)
{
  return uvec4(packHalf2x16(splat.color.rg),
               packHalf2x16(vec2(splat.color.b, splat.opacity)),
               floatBitsToUint(splat.depth),
               splat.flags);
}

Projected decode_projected(uvec4 shape, uvec4 tint)
{
  vec2 blue_opacity = unpackHalf2x16(tint.y);
  Projected splat;
  splat.center = uintBitsToFloat(shape.xy);
  splat.direction = unpackSnorm2x16(shape.z);
  splat.deviation = unpackHalf2x16(shape.w) * DEVIATION_UNIT;
  splat.color = vec3(unpackHalf2x16(tint.x), blue_opacity.x);
  splat.opacity = blue_opacity.y;
  splat.depth = uintBitsToFloat(tint.z);
  splat.flags = tint.w;
  return splat;
}

// In standard deviations: how far out the splat's alpha is still LEAST_ALPHA.
float splat_reach(Projected splat)
{
  return sqrt(max(2.0 * log(splat.opacity / LEAST_ALPHA), 0.0));
}

// Half the width and height, in pixels, of the box round that outline.
vec2 splat_extent(Projected splat)
{
  vec2 radii = splat.deviation * splat_reach(splat);
  return vec2(length(radii * splat.direction), length(radii * splat.direction.yx));
}

// `offset` is from the centre, along the splat's axes, in standard deviations times TO_BASE_TWO.
float splat_alpha(vec2 offset, float log2_opacity)
{
  float alpha = exp2(log2_opacity - offset.y * offset.y - offset.x * offset.x);
  return alpha < LEAST_ALPHA ? 0.0 : min(alpha, MOST_ALPHA);
}
