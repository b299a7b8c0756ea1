// Copies one block's entries into the lists of the bins that they reach, in order.
//
// A bin whose list has no room is given the list of all splats instead. That is slower to walk and
// draws the same, so no count has to be read back and no splat is ever lost.

#include "ballot.lib.glsl"
#include "bins.lib.glsl"
#include "blocks.lib.glsl"
#include "jobs.lib.glsl"
#include "segments.lib.glsl"

#pragma read uint offsets
#pragma read uint totals
#pragma modify uvec2 entries
#pragma write uvec4 lists
#pragma uniform int u_capacity

WORKGROUP uvec2 offered[256];
WORKGROUP uint next_place[256];

// The thread that has `rank` threads before it in the bin.
uint bin_member(uint bin, uint rank)
{
  uint word = 0u;
  uint voters = bucket_voters(bin, 0u);
  uint left = rank;
  while (word < 7u && left >= uint(bitCount(voters))) {
    left -= uint(bitCount(voters));
    word++;
    voters = bucket_voters(bin, word);
  }
  return word * 32u + select_bit(voters, left);
}

void main()
{
  uint me = gl_LocalInvocationIndex;
  uint count = list_length_load(0u);
  if (block_is_past(max(count, 1u))) {
    return;
  }

  // Room is counted in pages of 256 entries, so that its sum cannot overflow.
  uint total = totals_load(me);
  uint pages = (total + 255u) / 256u;
  uint start = (count + 255u) / 256u;
  uint room = uint(u_capacity) / 256u;
  uvec2 sums = start + prefix_sum(pages);
  uint first_page = sums.x;
  bool fits = first_page + pages <= room;
  if (gl_WorkGroupID.x == 0u) {
    uvec4 plan = plan_segments(fits ? pages : 0u, min(sums.y, room) - start);
    lists_store(me, uvec4(fits ? uvec2(first_page * 256u, total) : uvec2(0u, count), plan.xy));
    if (me == 0u) {
      lists_store(SUMMARY, uvec4(sums.y <= room ? uvec2(start, sums.y) : uvec2(0u, room), plan.zw));
    }
  }

  uint place = first_page * 256u + offsets_load(own_table_entry());
  for (uint turn = 0u; turn < ROUNDS; turn++) {
    uvec2 entry = uvec2(0u, EMPTY_BOX);
    if (block_item(turn) < count) {
      entry = entries_load(block_item(turn));
    }
    ballot(bin_answers(entry.y));
    uint in_bin = fits ? bucket_count(me) : 0u;
    offered[me] = entry;
    next_place[me] = place;
    place += in_bin;

    uint jobs = post_jobs(in_bin);
    for (uint job = me; job < jobs; job += 256u) {
      uvec2 found = find_job(job);
      entries_store(next_place[found.x] + found.y, offered[bin_member(found.x, found.y)]);
    }
  }
}
