// A splat on the screen, and how it shades a pixel. Both rasterisers use this.
//
// Under EWA it is a 2D Gaussian, in 32 bytes. With RAYS, that ellipse is only an outline, and 32
// more bytes say how the splat meets each pixel's ray.

#include "camera.lib.glsl"

#define MOST_ALPHA 0.99
// Stored deviations are divided by this, so that a half float reaches millions of pixels.
#define DEVIATION_UNIT 256.0
// sqrt(log2(e) / 2): turns exp(-x²/2) into exp2(-x²).
#define TO_BASE_TWO 0.84932180

// Bits of Projected.flags; see Look in render/instance.py.
#define FLAG_MASK 1u
#define FLAG_HOLDOUT 2u
#define FLAG_ANTIALIASED 4u
#define FLAG_FLAT 8u

struct Projected {
  vec2 center;    // pixels, y down
  vec2 direction; // of the longer axis
  vec2 deviation; // pixels, along and across it
  vec3 color;
  float opacity;
  float depth;
  uint flags;
  // With RAYS: rows u, v and w take a ray into the space where the splat is exp2(-|x|²) about the
  // point (0, 0, depth). That space is turned so that v needs no x, which leaves eight numbers.
  vec4 map_uv;
  vec4 map_vw;
};

// One that no pixel shows.
Projected absent_splat()
{
  return Projected(
      vec2(-1e6), vec2(1.0, 0.0), vec2(1.0), vec3(0.0), 0.0, 0.0, 0u, vec4(0.0), vec4(0.0));
}

uvec4 encode_shape(Projected splat)
{
  return uvec4(floatBitsToUint(splat.center),
               packSnorm2x16(splat.direction),
               packHalf2x16(clamp(splat.deviation / DEVIATION_UNIT, 0.0001, 65504.0)));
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
  Projected splat = absent_splat();
  splat.center = uintBitsToFloat(shape.xy);
  splat.direction = unpackSnorm2x16(shape.z);
  splat.deviation = unpackHalf2x16(shape.w) * DEVIATION_UNIT;
  splat.color = vec3(unpackHalf2x16(tint.x), blue_opacity.x);
  splat.opacity = blue_opacity.y;
  splat.depth = uintBitsToFloat(tint.z);
  splat.flags = tint.w;
  return splat;
}

// Both as log2: a splat's alpha at its centre, and where it ends.
vec2 alpha_range(float opacity)
{
  float peak = log2(max(opacity, 1e-30));
  return vec2(peak, max(alpha_cutoffs().x, peak - alpha_cutoffs().y));
}

// How far out the splat ends, in units of its `deviation`. It is 0 if the splat is too faint.
float splat_reach(float opacity)
{
  vec2 range = alpha_range(opacity);
  return sqrt(max(range.x - range.y, 0.0)) / TO_BASE_TWO;
}

// Half the width and height, in pixels, of the box round that outline.
vec2 splat_extent(Projected splat)
{
  vec2 radii = splat.deviation * splat_reach(splat.opacity);
  return vec2(length(radii * splat.direction), length(radii * splat.direction.yx));
}

// `offset` is from the centre, in standard deviations times TO_BASE_TWO.
float splat_alpha(vec3 offset, vec2 range)
{
  float power = range.x - offset.y * offset.y - offset.x * offset.x;
#ifdef RAYS
  power -= offset.z * offset.z;
#endif
  float alpha = min(exp2(power), MOST_ALPHA);
  return power >= range.y ? alpha : 0.0;
}

// Where a ray comes closest to the splat between the clip planes: the offset there, and the depth.
// A splat therefore fades as it leaves through a clip plane, and as the camera passes through it.
vec4 closest_approach(vec4 map_uv, vec4 map_vw, float center, vec3 ray, Camera camera)
{
  float v = map_uv.w * ray.y + map_vw.x * ray.z;
  vec3 along = vec3(dot(map_uv.xyz, ray), v, dot(map_vw.yzw, ray));
  if (camera.lens == LENS_ORTHOGRAPHIC) {
    float clipped = clamp(along.z, camera.clip.x, camera.clip.y);
    return vec4(along.xy, (clipped - along.z) * center, clipped);
  }
  float peak = center * along.z / (dot(along, along) + 1e-30);
  float depth = clamp(peak, camera.clip.x, camera.clip.y);
  return vec4(depth * along.xy, depth * along.z - center, depth);
}
