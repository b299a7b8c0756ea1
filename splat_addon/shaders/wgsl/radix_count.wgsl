// The twin of radix_count.comp.glsl.

#include "wgsl/radix.lib.wgsl"

var<workgroup> histogram: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) me: u32) {
  atomicStore(&histogram[me], 0u);
  workgroupBarrier();
  for (var turn = 0u; turn < ROUNDS; turn++) {
    let digit = digit_at(group.x * BLOCK + turn * 256u + me);
    if digit != DROPPED {
      atomicAdd(&histogram[digit], 1u);
    }
  }
  workgroupBarrier();
  counts[group.x * 256u + me] = atomicLoad(&histogram[me]);
}
