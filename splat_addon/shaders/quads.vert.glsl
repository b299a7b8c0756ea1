// The quad rasteriser: each splat is a rectangle round its outline, drawn back to front.

#include "box.lib.glsl"
#include "fetch.lib.glsl"

#pragma read uvec2 pairs
#pragma read uint list_length
#pragma read uint boxes

#pragma varying smooth vec2 v_offset
#pragma varying flat vec3 v_color
#pragma varying flat vec4 v_range_depth_flags
#pragma varying flat vec4 v_map_uv if RAYS
#pragma varying flat vec4 v_map_vw if RAYS

#define NOWHERE vec2(2.0)

// `side` is ±1 on each axis. Returns the position, from -1 at the top left to 1. In a picture that
// repeats, each splat has a second quad for the other side of the seam.
vec2 corner(uint quad, vec2 side)
{
  Camera camera = load_camera(u_eye);
  uint repeats = camera.period > 0.0 ? 1u : 0u;
  if ((quad >> repeats) >= list_length_load(0u)) {
    return NOWHERE;
  }
  uint slot = pairs_load(quad >> repeats).x;
  if (boxes_load(slot) == EMPTY_BOX) {
    return NOWHERE;
  }
  Projected splat = fetch_projected(slot);
  if ((quad & repeats) != 0u) {
    if (splat_extent(splat).x > 0.5 * camera.period) {
      return NOWHERE;
    }
    splat.center.x += splat.center.x < 0.5 * camera.size.x ? camera.period : -camera.period;
  }
  vec2 offset = side * splat_reach(splat.opacity);
  v_offset = offset * TO_BASE_TWO;
  v_color = splat.color;
  v_range_depth_flags = vec4(alpha_range(splat.opacity), splat.depth, float(splat.flags));
#ifdef RAYS
  v_map_uv = splat.map_uv;
  v_map_vw = splat.map_vw;
#endif

  vec2 pixels = offset * splat.deviation;
  vec2 across = vec2(-splat.direction.y, splat.direction.x);
  return (splat.center + pixels.x * splat.direction + pixels.y * across) / camera.size * 2.0 - 1.0;
}
