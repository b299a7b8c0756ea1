// A prefix sum over the 256 threads of a workgroup.

WORKGROUP uint prefix_values[256];
WORKGROUP uint prefix_sixteens[16];

// The sum over the threads before this one, and over all. Every thread must call this.
uvec2 prefix_sum(uint value)
{
  uint me = gl_LocalInvocationIndex;
  prefix_values[me] = value;
  barrier();

  uint before = 0u;
  for (uint i = 0u; i < 15u; i++) {
    uint other = prefix_values[(me & ~15u) + i];
    before += i < (me & 15u) ? other : 0u;
  }
  if ((me & 15u) == 15u) {
    prefix_sixteens[me >> 4u] = before + value;
  }
  barrier();

  uint total = 0u;
  for (uint i = 0u; i < 16u; i++) {
    uint other = prefix_sixteens[i];
    before += i < (me >> 4u) ? other : 0u;
    total += other;
  }
  return uvec2(before, total);
}
