// Reads what the projection wrote for one eye.

#include "projected.lib.glsl"

#pragma read uvec4 shapes
#pragma read uvec4 tints
#pragma read uvec4 maps_uv if RAYS
#pragma read uvec4 maps_vw if RAYS
#pragma uniform int u_eye
#pragma uniform int u_first_slot

Projected fetch_projected(uint slot)
{
  uint at = slot + uint(u_first_slot);
  Projected splat = decode_projected(shapes_load(at), tints_load(at));
#ifdef RAYS
  splat.map_uv = uintBitsToFloat(maps_uv_load(at));
  splat.map_vw = uintBitsToFloat(maps_vw_load(at));
#endif
  return splat;
}
