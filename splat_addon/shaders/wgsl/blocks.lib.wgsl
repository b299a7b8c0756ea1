// The radix sort's three kernels have WGSL twins, with the bindings of the GLSL ones. wgpu's GLSL
// front end has no atomics, and on Vulkan its barrier() waits only for the subgroup.
//
// This is blocks.lib.glsl and prefix.lib.glsl. wgpu-native does not clear workgroup memory.

const ROUNDS = BLOCK / 256u;

var<workgroup> prefix_values: array<u32, 256>;

// The sum over the threads before this one, and over all. Every thread must call this.
fn prefix_sum(me: u32, value: u32) -> vec2u {
  var sum = value;
  for (var reach = 1u; reach < 256u; reach *= 2u) {
    prefix_values[me] = sum;
    workgroupBarrier();
    if me >= reach {
      sum += prefix_values[me - reach];
    }
    workgroupBarrier();
  }
  prefix_values[me] = sum;
  workgroupBarrier();
  return vec2u(sum - value, prefix_values[255]);
}
