// The twin of offsets.comp.glsl.

#include "wgsl/blocks.lib.wgsl"

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) me: u32) {
  let blocks = (list_length[0] + BLOCK - 1u) / BLOCK;
  let share = (blocks + 255u) / 256u;
  let end = min((me + 1u) * share, blocks);

  var sum = 0u;
  for (var block = me * share; block < end; block++) {
    sum += counts[block * 256u + group.x];
  }
  let sums = prefix_sum(me, sum);
  var before = sums.x;
  for (var block = me * share; block < end; block++) {
    offsets[block * 256u + group.x] = before;
    before += counts[block * 256u + group.x];
  }
  if me == 0u {
    totals[group.x] = sums.y;
  }
}
