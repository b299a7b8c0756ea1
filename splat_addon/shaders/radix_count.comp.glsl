// Counts one block's keys by digit.

#include "radix.lib.glsl"

#pragma write uint counts

WORKGROUP uint histogram[256];

void main()
{
  uint me = gl_LocalInvocationIndex;
  uint count = list_length_load(0u);
  if (block_is_past(count)) {
    return;
  }
  uvec2 held[ROUNDS];
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    held[turn] = block_pair(turn, count);
  }
  histogram[me] = 0u;
  barrier();
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    if (is_valid(held[turn])) {
      atomicAdd(histogram[digit_of(held[turn])], 1u);
    }
  }
  barrier();
  counts_store(own_table_entry(), histogram[me]);
}
