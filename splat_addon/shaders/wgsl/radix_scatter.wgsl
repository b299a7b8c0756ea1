// The twin of radix_scatter.comp.glsl.

#include "wgsl/radix.lib.wgsl"

// For each 32 threads and each digit, a bit for the threads that hold that digit in this turn.
var<workgroup> holders: array<array<atomic<u32>, 256>, 8>;
var<workgroup> next_place: array<u32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) me: u32) {
  for (var word = 0u; word < 8u; word++) {
    atomicStore(&holders[word][me], 0u);
  }
  let in_list = prefix_sum(me, totals[me]);
  if group.x == 0u && me == 0u {
    sorted_length[0] = in_list.y;
  }
  if group.x * BLOCK >= list_length[0] {
    return;
  }
  next_place[me] = in_list.x + offsets[group.x * 256u + me];

  let own_bit = 1u << (me % 32u);
  for (var turn = 0u; turn < ROUNDS; turn++) {
    let item = group.x * BLOCK + turn * 256u + me;
    let digit = digit_at(item);
    if digit != DROPPED {
      atomicOr(&holders[me / 32u][digit], own_bit);
    }
    workgroupBarrier();
    if digit != DROPPED {
      var rank = countOneBits(atomicLoad(&holders[me / 32u][digit]) & (own_bit - 1u));
      for (var word = 0u; word < me / 32u; word++) {
        rank += countOneBits(atomicLoad(&holders[word][digit]));
      }
      sorted[next_place[digit] + rank] = pairs[item];
    }
    workgroupBarrier();
    for (var word = 0u; word < 8u; word++) {
      next_place[me] += countOneBits(atomicExchange(&holders[word][me], 0u));
    }
    workgroupBarrier();
  }
}
