// What both halves of a radix pass share. A pair is a slot and its key.

#include "blocks.lib.glsl"
#include "key.lib.glsl"

#pragma read uvec2 pairs
#pragma uniform int u_shift
#pragma uniform int u_key_bits

uvec2 block_pair(uint turn, uint count)
{
  uint item = block_item(turn);
  uvec2 pair = pairs_load(min(item, count - 1u));
  return uvec2(pair.x, item < count ? pair.y : invalid_key(u_key_bits));
}

// Other pairs are dropped, so the first pass is also the compaction.
bool is_valid(uvec2 pair)
{
  return pair.y != invalid_key(u_key_bits);
}

uint digit_of(uvec2 pair)
{
  return (pair.y >> uint(u_shift)) & 255u;
}
