// The tile rasteriser: a workgroup blends 16 × 16 pixels, front to back, until all are opaque.
//
// It sifts its bin's list by box, loads the splats that are left in batches, and tests each one's
// outline against the tile's patches. A pixel then visits only the splats that touch its patch.

#include "ballot.lib.glsl"
#include "bins.lib.glsl"
#include "jobs.lib.glsl"
#include "limits.lib.glsl"
#include "projected.lib.glsl"

#pragma read uvec2 lists
#pragma read uvec2 entries
#pragma read uvec4 shapes
#pragma read uvec4 tints
#pragma uniform ivec2 u_size
#pragma uniform int u_first_row
#pragma uniform int u_tiles_per_cell
// Clear under a late order, in which a hidden splat may come before a visible one.
#pragma uniform int u_order_is_current

// A patch is this wide and four pixels high.
#define PATCH_WIDTH 8u
#define PATCHES_ACROSS (16u / PATCH_WIDTH)
// The ballot's question, beside one for each patch, whether a pixel can still change.
#define STILL_OPEN 31u
// Entries that each thread sifts at a time.
#define SIFTED 32u
// Once less light than this is left, the splat at hand takes all of it.
#define LEAST_LIGHT (1.0 / 1024.0)

WORKGROUP uint sifted[256];
// From a pixel of the tile to splat_alpha's offset: a matrix, then a shift.
WORKGROUP vec4 batch_axes[256];
WORKGROUP vec4 batch_shift_opacity_depth[256];
WORKGROUP vec4 batch_color_flags[256];

// A bit for each patch with a pixel centre inside the splat's outline, or very near it. `center` is
// measured from the first pixel's centre.
uint touched_patches(Projected splat, vec2 center)
{
  vec2 radii = splat.deviation * splat_reach(splat);
  vec2 extent = max(splat_extent(splat), vec2(1e-6));
  float lean = (radii.x - radii.y) * (radii.x + radii.y) * splat.direction.x * splat.direction.y;
  float slope = lean / (extent.y * extent.y);
  float waist = radii.x * radii.y / extent.y;
  float rightmost_y = lean / extent.x;

  uint patches = 0u;
  for (uint row = 0u; row < 4u; row++) {
    float top = float(4u * row) - center.y;
    float bottom = top + 3.0;
    // Within this row of patches, the heights of the outline's leftmost and rightmost points.
    vec2 y = clamp(vec2(-rightmost_y, rightmost_y), top, bottom);
    vec2 chord = waist * sqrt(max(1.0 - y * y / (extent.y * extent.y), vec2(0.0)));
    vec2 x = center.x + slope * y + vec2(-chord.x, chord.y);
    float left = max(ceil(x.x), 0.0);
    float right = min(floor(x.y), 15.0);
    if (top <= extent.y && bottom >= -extent.y && left <= right) {
      uint span = (2u << (uint(right) / PATCH_WIDTH)) - (1u << (uint(left) / PATCH_WIDTH));
      patches |= span << (row * PATCHES_ACROSS);
    }
  }
  return patches;
}

// Puts a splat into this thread's place in the batch, and returns the patches that it touches.
uint load_splat(uint slot, vec2 origin)
{
  uint me = gl_LocalInvocationIndex;
  Projected splat = decode_projected(shapes_load(slot), tints_load(slot));
  vec2 center = splat.center - origin;
  vec2 along = splat.direction * (TO_BASE_TWO / splat.deviation.x);
  vec2 across = vec2(-splat.direction.y, splat.direction.x) * (TO_BASE_TWO / splat.deviation.y);
  batch_axes[me] = vec4(along, across);
  batch_shift_opacity_depth[me] = vec4(
      -dot(along, center), -dot(across, center), log2(splat.opacity), splat.depth);
  batch_color_flags[me] = vec4(splat.color, float(splat.flags));
  return touched_patches(splat, center);
}

// Blends the batch's splats that touch a patch into this thread's pixel. Returns the light left.
float blend_batch(uint count, uint own_patch, vec2 position, float limit, float light_before)
{
  float light = light_before;
  for (uint word = 0u; word * 32u < count && light > 0.0; word++) {
    uint waiting = ballot_voters(own_patch, word);
    while (waiting != 0u) {
      uint i = word * 32u + uint(findLSB(waiting));
      waiting &= waiting - 1u;
      vec4 axes = batch_axes[i];
      vec4 rest = batch_shift_opacity_depth[i];
      vec2 offset = position.x * axes.xz + (position.y * axes.yw + rest.xy);
      float alpha = splat_alpha(offset, rest.z);
      if (alpha >= LEAST_ALPHA && rest.w < limit) {
        float weight = light - alpha * light < LEAST_LIGHT ? light : alpha * light;
        light -= weight;
        vec4 color_flags = batch_color_flags[i];
        pixel_add(weight, color_flags.rgb, rest.w, uint(color_flags.a));
      }
    }
  }
  bool past_limit = u_order_is_current != 0 && batch_shift_opacity_depth[count - 1u].w > limit;
  return past_limit ? 0.0 : light;
}

// Marks in `sifted` which of the next entries have the cell in their box. Returns how many do.
uint sift(uint first, uint end, uint cell_box)
{
  uint me = gl_LocalInvocationIndex;
  uint answers = 0u;
  for (uint run = 0u; run < SIFTED && first + run * 256u < end; run += 8u) {
    for (uint i = 0u; i < 8u; i++) {
      uint item = first + (run + i) * 256u + me;
      bool inside = box_contains(entries_load(min(item, end - 1u)).y, cell_box);
      answers |= inside && item < end ? 1u << (run + i) : 0u;
    }
  }
  ballot(answers);
  uint hits = ballot_voters(me >> 3u, me & 7u);
  sifted[me] = hits;
  return post_jobs(uint(bitCount(hits)));
}

bool any_pixel_open()
{
  uint voters = 0u;
  for (uint word = 0u; word < 8u; word++) {
    voters |= ballot_voters(STILL_OPEN, word);
  }
  return voters != 0u;
}

void main()
{
  uint me = gl_LocalInvocationIndex;
  uvec2 tile = gl_WorkGroupID.xy + uvec2(0u, uint(u_first_row));
  uvec2 cell = tile / uint(u_tiles_per_cell);
  uvec2 bin = bin_of(cell);
  uvec2 list = lists_load(bin.y * 16u + bin.x);
  uint end = list.x + list.y;

  uint own_patch = me / (4u * PATCH_WIDTH);
  uvec2 in_tile = uvec2((own_patch % PATCHES_ACROSS) * PATCH_WIDTH + me % PATCH_WIDTH,
                        (own_patch / PATCHES_ACROSS) * 4u + (me / PATCH_WIDTH) % 4u);
  ivec2 pixel = ivec2(tile * 16u + in_tile);
  bool on_screen = all(lessThan(pixel, u_size));
  float limit = depth_limit(pixel);
  float light = on_screen ? 1.0 : 0.0;
  pixel_begin();

  bool open = true;
  for (uint first = list.x; first < end && open; first += SIFTED * 256u) {
    uint hits = sift(first, end, encode_box(cell, cell));
    for (uint done = 0u; done < hits && open; done += 256u) {
      uint answers = light > 0.0 ? 1u << STILL_OPEN : 0u;
      if (done + me < hits) {
        uvec2 found = find_job(done + me);
        uint item = first + found.x * 32u + select_bit(sifted[found.x], found.y);
        answers |= load_splat(entries_load(item).x, vec2(tile * 16u) + 0.5);
      }
      ballot(answers);
      open = any_pixel_open();
      light = blend_batch(min(hits - done, 256u), own_patch, vec2(in_tile), limit, light);
      barrier();
    }
  }
  if (on_screen) {
    pixel_store(pixel);
  }
}
