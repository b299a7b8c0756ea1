// The tile rasteriser: a workgroup picks its tile's splats out of its bin's list, and blends them
// in batches, front to back, until all its pixels are opaque.
//
// It runs twice: over the segments of the heavy bins (segments.lib.glsl), then over the picture.

#include "batch.lib.glsl"
#include "bins.lib.glsl"
#include "jobs.lib.glsl"
#include "limits.lib.glsl"

#pragma read uvec4 lists
#pragma read uvec2 entries
#pragma read uint marks
#pragma modify uvec4 partials
#pragma uniform ivec2 u_size
// Of tiles; or -1 to blend segments, with a row of workgroups for each.
#pragma uniform int u_first_row
#pragma uniform ivec2 u_tiles_per_cell
#pragma uniform ivec2 u_tiles_per_bin
// Set if no splat can be visible after one that a depth limit hides.
#pragma uniform int u_in_depth_order

// A bit for each of 8,192 entries, set for those that are marked for this tile.
WORKGROUP uint picked[256];
// The number of the last batch after which some pixel could still change.
WORKGROUP uint last_open_batch;
// The tile, its first partial, and how many it must add. Kept here while the splats are blended,
// they take no registers, and so more workgroups run at once.
WORKGROUP uvec4 destination;

// Fills `picked` from the entries that start at `first`. Returns how many it picked.
uint pick(uint first, uint end, uvec2 cell)
{
  uint me = gl_LocalInvocationIndex;
  uint item = first + 32u * me;
  uint hits = 0u;
  if (item < end) {
    uint at = (item & ~255u) + (me & 7u);
    hits = marks_load(at + 8u * (cell.x & 15u)) & marks_load(at + 128u + 8u * (cell.y & 15u));
    hits &= 0xFFFFFFFFu >> (32u - min(end - item, 32u));
  }
  picked[me] = hits;
  return post_jobs(uint(bitCount(hits)));
}

PixelPair blend_entries(PixelPair before, uvec2 tile, uint start, uint end)
{
  uint me = gl_LocalInvocationIndex;
  PixelPair pair = before;
  if (me == 0u) {
    last_open_batch = 0u;
  }
  uint batch = 0u;
  bool open = true;
  for (uint first = start; first < end && open; first += 8192u) {
    uint hits = pick(first, end, tile / uvec2(u_tiles_per_cell));
    for (uint done = 0u; done < hits && open; done += 256u) {
      uint patches = 0u;
      if (done + me < hits) {
        uvec2 found = find_job(done + me);
        uint item = first + found.x * 32u + select_bit(picked[found.x], found.y);
        patches = load_splat(entries_load(item).x, vec2(tile * TILE) + 0.5);
      }
      ballot(patches);
      uint count = min(hits - done, 256u);
      pair = blend_batch(pair, count);

      batch++;
      float reached = u_in_depth_order != 0 ? batch_depths[count - 1u] : -2e38;
      if (dot(pair.light, step(vec2(reached), pair.limits)) > 0.0) {
        last_open_batch = batch;
      }
      barrier();
      open = last_open_batch == batch;
    }
  }
  return pair;
}

// A partial tile is 256 left pixels and then 256 right ones. Each segment has one for every tile.
uint partial_at(uint segment, uvec2 tile_in_bin)
{
  uvec2 tiles = uvec2(u_tiles_per_bin);
  return ((segment * tiles.y + tile_in_bin.y) * tiles.x + tile_in_bin.x) * 512u;
}

PixelPair add_partial(PixelPair before, uint at)
{
  uvec4 left = partials_load(at);
  uvec4 right = partials_load(at + 256u);
  PixelPair pair = before;
  pair.left = pixel_add_partial(pair.left, pair.light.x, left);
  pair.right = pixel_add_partial(pair.right, pair.light.y, right);
  pair.light *= vec2(partial_light(left), partial_light(right));
  return pair;
}

uvec2 first_tile(uvec2 bin)
{
  return first_cell(bin) * uvec2(u_tiles_per_cell);
}

bool is_in_picture(ivec2 pixel)
{
  return all(lessThan(pixel, u_size));
}

PixelPair begin_pair(uvec2 tile)
{
  ivec2 left = ivec2(tile * TILE + own_position());
  ivec2 right = left + ivec2(1, 0);
  PixelPair pair;
  pair.position = vec2(own_position());
  pair.limits = vec2(depth_limit(left), depth_limit(right));
  pair.light = vec2(is_in_picture(left) ? 1.0 : 0.0, is_in_picture(right) ? 1.0 : 0.0);
  pair.left = pixel_begin();
  pair.right = pixel_begin();
#ifdef RAYS
  pair.left_ray = ray_of(load_camera(u_eye), vec2(left) + 0.5);
  pair.right_ray = ray_of(load_camera(u_eye), vec2(right) + 0.5);
  pair.limits.x = is_ray(pair.left_ray) ? pair.limits.x : -3e38;
  pair.limits.y = is_ray(pair.right_ray) ? pair.limits.y : -3e38;
#endif
  return pair;
}

void store_pair(PixelPair blended, bool is_segment)
{
  PixelPair pair = blended;
  uint at = destination.z + gl_LocalInvocationIndex;
  if (is_segment) {
    partials_store(at, encode_partial(pair.left, pair.light.x));
    partials_store(at + 256u, encode_partial(pair.right, pair.light.y));
    return;
  }
  for (uint segment = 0u; segment < destination.w; segment++) {
    pair = add_partial(pair, at + partial_at(segment, uvec2(0u)));
  }
  ivec2 left = ivec2(destination.xy * TILE + uvec2(pair.position));
  if (is_in_picture(left)) {
    pixel_store(left, pair.left, 1.0 - pair.light.x);
  }
  if (is_in_picture(left + ivec2(1, 0))) {
    pixel_store(left + ivec2(1, 0), pair.right, 1.0 - pair.light.y);
  }
}

void main()
{
  bool is_segment = u_first_row < 0;
  uvec2 tile = gl_WorkGroupID.xy + uvec2(0u, uint(max(u_first_row, 0)));
  uvec2 bin = bin_of(tile / uvec2(u_tiles_per_cell));
  uvec4 summary = lists_load(SUMMARY);
  if (is_segment) {
    if (gl_WorkGroupID.y >= summary.w) {
      return;
    }
    post_jobs(lists_load(gl_LocalInvocationIndex).w);
    uint owner = find_job(gl_WorkGroupID.y).x;
    uint across = uint(u_tiles_per_bin.x);
    bin = uvec2(owner % 16u, owner / 16u);
    tile = first_tile(bin) + uvec2(gl_WorkGroupID.x % across, gl_WorkGroupID.x / across);
    if (any(greaterThanEqual(tile, first_tile(bin + 1u)))) {
      return;
    }
  }
  uvec4 list = lists_load(bin.y * 16u + bin.x);
  uint start = list.x + (is_segment ? (gl_WorkGroupID.y - list.z) * summary.z : 0u);
  uint end = list.x + list.y;
  if (list.w > 0u) {
    end = is_segment ? min(start + summary.z, end) : start;
  }
  if (gl_LocalInvocationIndex == 0u) {
    uint segment = is_segment ? gl_WorkGroupID.y : list.z;
    destination = uvec4(tile, partial_at(segment, tile - first_tile(bin)), list.w);
  }
  barrier();
  store_pair(blend_entries(begin_pair(tile), tile, start, end), is_segment);
}
