// Up to 256 splats in workgroup memory, and how a tile of 32 × 16 pixels blends them.
//
// Each splat's outline is tested against the tile's 32 patches of 4 × 4 pixels. A thread has two
// pixels side by side, so that one read serves both, and visits only the splats in their patch.

#include "ballot.lib.glsl"
#include "fetch.lib.glsl"
#include "pixel.lib.glsl"

#define TILE uvec2(32u, 16u)
// Once less light than this is left, the splat at hand takes all of it.
#define LEAST_LIGHT (1.0 / 1024.0)

// At the tile's pixel (x, y), splat_alpha's offset is (a·x + b·y + u, c·y + v). These hold
// a, b, c, u; and v, log2 of the opacity, and four halves: the colour, and how far log2 of the alpha
// may fall, whose last two bits are flags. With RAYS, the map takes the place of a, b, c, u and v.
WORKGROUP vec4 batch_shapes[256];
WORKGROUP uvec4 batch_tints[256];
WORKGROUP float batch_depths[256];
#ifdef RAYS
WORKGROUP vec4 batch_maps[256];
#endif

struct PixelPair {
  vec2 position; // of the left one, in the tile
  vec2 limits;
  vec2 light; // the share that gets past the splats so far
  Pixel left;
  Pixel right;
  vec3 left_ray;
  vec3 right_ray;
};

uint own_patch()
{
  return gl_LocalInvocationIndex >> 3u;
}

// Of the left one of this thread's pixels, in the tile.
uvec2 own_position()
{
  uint me = gl_LocalInvocationIndex;
  return uvec2(own_patch() & 7u, own_patch() >> 3u) * 4u + uvec2((me & 1u) * 2u, (me >> 1u) & 3u);
}

// A bit for each patch with a pixel centre inside an outline, or very near it. The outline is
// `height` above and below `center`; at the centre it is `waist` to each side; and it leans.
uint touched_patches(vec2 center, float height, float waist, float slope)
{
  float rightmost_y = slope * height * height / length(vec2(slope * height, waist));
  uint patches = 0u;
  for (uint row = 0u; row < 4u; row++) {
    float top = float(4u * row) - center.y;
    float bottom = top + 3.0;
    // Within this row of patches, the heights of the outline's leftmost and rightmost points.
    vec2 y = clamp(vec2(-rightmost_y, rightmost_y), top, bottom);
    vec2 chord = waist * sqrt(max(1.0 - y * y / (height * height), vec2(0.0)));
    vec2 x = center.x + slope * y + vec2(-chord.x, chord.y);
    float left = max(ceil(x.x), 0.0);
    float right = min(floor(x.y), 31.0);
    if (top <= height && bottom >= -height && left <= right) {
      patches |= ((2u << (uint(right) >> 2u)) - (1u << (uint(left) >> 2u))) << (row * 8u);
    }
  }
  return patches;
}

// Puts a splat into this thread's place in the batch, and returns the patches that it touches.
uint load_splat(uint slot, vec2 origin)
{
  Projected splat = fetch_projected(slot);
  vec2 center = splat.center - origin;
#ifdef RAYS
  center.x = nearest_repeat(load_camera(u_eye), center.x, 0.5 * float(TILE.x));
#endif
  // The Cholesky factor of the inverse covariance.
  vec2 gains = TO_BASE_TWO / splat.deviation;
  float a = length(gains * splat.direction);
  float b = (gains.x * gains.x - gains.y * gains.y) * splat.direction.x * splat.direction.y / a;
  float c = gains.x * gains.y / a;

  uint me = gl_LocalInvocationIndex;
  vec2 range = alpha_range(splat.opacity);
#ifdef RAYS
  batch_shapes[me] = splat.map_uv;
  batch_maps[me] = splat.map_vw;
#else
  batch_shapes[me] = vec4(a, b, c, -a * center.x - b * center.y);
#endif
  uint blue_fall = (packHalf2x16(vec2(splat.color.b, range.x - range.y)) + 0x20000u) & 0xFFFCFFFFu;
  batch_tints[me] = uvec4(floatBitsToUint(vec2(-c * center.y, range.x)),
                          packHalf2x16(splat.color.rg),
                          blue_fall | (splat.flags & (FLAG_MASK | FLAG_HOLDOUT)) << 16u);
  batch_depths[me] = splat.depth;

  float reach = sqrt(max(range.x - range.y, 1e-6));
  return touched_patches(center, reach / c, reach / a, -b / a);
}

PixelPair blend_splat(PixelPair before, uint i)
{
  vec4 shape = batch_shapes[i];
  uvec4 tint = batch_tints[i];
  float depth = batch_depths[i];
  vec2 blue_fall = unpackHalf2x16(tint.w);
  vec2 range = uintBitsToFloat(tint.y) - vec2(0.0, blue_fall.y);
  // For each pixel: splat_alpha's offset, and the depth.
#ifdef RAYS
  Camera camera = load_camera(u_eye);
  vec4 at_left = closest_approach(shape, batch_maps[i], depth, before.left_ray, camera);
  vec4 at_right = closest_approach(shape, batch_maps[i], depth, before.right_ray, camera);
#else
  float u = shape.x * before.position.x + (shape.y * before.position.y + shape.w);
  float v = shape.z * before.position.y + uintBitsToFloat(tint.x);
  vec4 at_left = vec4(u, v, 0.0, depth);
  vec4 at_right = vec4(u + shape.x, v, 0.0, depth);
#endif
  float left = at_left.w < before.limits.x ? splat_alpha(at_left.xyz, range) : 0.0;
  float right = at_right.w < before.limits.y ? splat_alpha(at_right.xyz, range) : 0.0;

  PixelPair pair = before;
  pair.light -= vec2(left, right) * pair.light;
  pair.light.x = pair.light.x < LEAST_LIGHT ? 0.0 : pair.light.x;
  pair.light.y = pair.light.y < LEAST_LIGHT ? 0.0 : pair.light.y;
  vec2 weights = before.light - pair.light;
  vec3 color = vec3(unpackHalf2x16(tint.z), blue_fall.x);
  pair.left = pixel_add(pair.left, weights.x, color, at_left.w, tint.w >> 16u);
  pair.right = pixel_add(pair.right, weights.y, color, at_right.w, tint.w >> 16u);
  return pair;
}

// Call it after a ballot of what load_splat returned.
PixelPair blend_batch(PixelPair before, uint count)
{
  PixelPair pair = before;
  for (uint word = 0u; word * 32u < count && pair.light.x + pair.light.y > 0.0; word++) {
    uint first = word * 32u;
    uint waiting = ballot_voters(own_patch(), word);
    while (waiting != 0u) {
      pair = blend_splat(pair, first + uint(findLSB(waiting)));
      waiting &= waiting - 1u;
      // Two in a row, with no branch between them, wait for their reads together.
      uint after = waiting & (waiting - 1u);
      if (after != 0u) {
        pair = blend_splat(pair, first + uint(findLSB(waiting)));
        pair = blend_splat(pair, first + uint(findLSB(after)));
        waiting = after & (after - 1u);
      }
    }
  }
  return pair;
}
