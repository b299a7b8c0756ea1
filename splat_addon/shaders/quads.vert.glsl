// The quad rasteriser: each splat is a rectangle round its outline, drawn back to front.

#include "box.lib.glsl"
#include "projected.lib.glsl"

#pragma read uvec2 pairs
#pragma read uint list_length
#pragma read uint boxes
#pragma read uvec4 shapes
#pragma read uvec4 tints
#pragma uniform ivec2 u_size

#pragma varying smooth vec2 v_offset
#pragma varying flat vec4 v_color_opacity
#pragma varying flat vec2 v_depth_flags

// `side` is ±1 on each axis. Returns the position, from -1 at the top left to 1.
vec2 corner(uint quad, vec2 side)
{
  if (quad >= list_length_load(0u)) {
    return vec2(2.0);
  }
  uint slot = pairs_load(quad).x;
  if (boxes_load(slot) == EMPTY_BOX) {
    return vec2(2.0);
  }
  Projected splat = decode_projected(shapes_load(slot), tints_load(slot));
  vec2 offset = side * splat_reach(splat);
  v_offset = offset * TO_BASE_TWO;
  v_color_opacity = vec4(splat.color, log2(splat.opacity));
  v_depth_flags = vec2(splat.depth, float(splat.flags));

  vec2 pixels = offset * splat.deviation;
  vec2 across = vec2(-splat.direction.y, splat.direction.x);
  return (splat.center + pixels.x * splat.direction + pixels.y * across) / vec2(u_size) * 2.0 - 1.0;
}
