// Lists all splats front to back at the start of `entries`, and counts one block's by bin.

#include "ballot.lib.glsl"
#include "bins.lib.glsl"
#include "blocks.lib.glsl"

#pragma read uvec2 pairs
#pragma read uint boxes
#pragma write uvec2 entries
#pragma write uint counts

void main()
{
  uint count = list_length_load(0u);
  if (block_is_past(count)) {
    return;
  }
  uvec2 held[ROUNDS];
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    uint slot = pairs_load(count - 1u - min(block_item(turn), count - 1u)).x;
    held[turn] = uvec2(slot, boxes_load(slot));
  }
  uint in_bin = 0u;
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    uint answers = 0u;
    if (block_item(turn) < count) {
      entries_store(block_item(turn), held[turn]);
      answers = bin_answers(held[turn].y);
    }
    ballot(answers);
    in_bin += bucket_count(gl_LocalInvocationIndex);
  }
  counts_store(own_table_entry(), in_bin);
}
