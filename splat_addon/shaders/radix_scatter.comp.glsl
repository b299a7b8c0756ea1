// Moves one block's pairs to their places by one digit, keeping the order of equal digits.

#include "ballot.lib.glsl"
#include "prefix.lib.glsl"
#include "radix.lib.glsl"

#pragma read uint counts
#pragma read uint offsets
#pragma read uint totals
#pragma write uvec2 sorted
#pragma write uint sorted_length

// The block is put in order here first, so that neighbouring threads write neighbouring pairs.
WORKGROUP uvec2 ordered[BLOCK];
// Each digit's next free place in `ordered`. Turns use the two halves in turn, to save a barrier.
WORKGROUP uint next_place[512];
// From a place in `ordered` to the one in `sorted`, for each digit.
WORKGROUP uint moves[256];

void main()
{
  uint me = gl_LocalInvocationIndex;
  uint count = list_length_load(0u);
  if (block_is_past(count)) {
    if (block_item(0u) == 0u) {
      sorted_length_store(0u, 0u);
    }
    return;
  }
  uvec2 held[ROUNDS];
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    held[turn] = block_pair(turn, count);
  }
  uvec2 in_list = prefix_sum(totals_load(me));
  uvec2 in_block = prefix_sum(counts_load(own_table_entry()));
  moves[me] = in_list.x + offsets_load(own_table_entry()) - in_block.x;
  if (block_item(0u) == 0u) {
    sorted_length_store(0u, in_list.y);
  }

  uint place = in_block.x;
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    uint side = (turn & 1u) * 256u;
    next_place[side + me] = place;
    uvec2 pair = held[turn];
    ballot(is_valid(pair) ? bucket_answers(digit_of(pair)) : 0u);
    if (is_valid(pair)) {
      ordered[next_place[side + digit_of(pair)] + bucket_rank(digit_of(pair))] = pair;
    }
    place += bucket_count(me);
  }
  barrier();

  for (uint i = me; i < in_block.y; i += 256u) {
    uvec2 pair = ordered[i];
    sorted_store(i + moves[digit_of(pair)], pair);
  }
}
