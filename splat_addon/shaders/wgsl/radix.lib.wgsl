// The twin of radix.lib.glsl.

#include "wgsl/blocks.lib.wgsl"

const DROPPED = 256u;

// DROPPED past the end of the list, and for the invalid key.
fn digit_at(item: u32) -> u32 {
  if item >= list_length[0] {
    return DROPPED;
  }
  let key = pairs[item].y;
  let invalid = 0xFFFFFFFFu >> u32(32 - u_key_bits());
  return select((key >> u32(u_shift())) & 255u, DROPPED, key == invalid);
}
