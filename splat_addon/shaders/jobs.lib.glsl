// Shares work evenly among a workgroup's threads, where each has found a different amount of it.

#include "prefix.lib.glsl"

WORKGROUP uint job_starts[256];

// Every thread must call this, with its number of jobs. Returns the number of all jobs.
uint post_jobs(uint count)
{
  uvec2 sums = prefix_sum(count);
  job_starts[gl_LocalInvocationIndex] = sums.x;
  barrier();
  return sums.y;
}

// The thread that posted a job, and which of that thread's jobs it is.
uvec2 find_job(uint job)
{
  uint owner = 0u;
  for (uint stride = 128u; stride > 0u; stride >>= 1u) {
    owner += job_starts[owner + stride] <= job ? stride : 0u;
  }
  return uvec2(owner, job - job_starts[owner]);
}

// The position of the set bit that has `rank` set bits below it.
uint select_bit(uint bits, uint rank)
{
  uint position = 0u;
  for (uint width = 16u; width > 0u; width >>= 1u) {
    uint below = uint(bitCount(bits & ((1u << (position + width)) - 1u)));
    position += below <= rank ? width : 0u;
  }
  return position;
}
