// Turns each block's count into the number of items before it in the bucket. A workgroup a bucket.

#include "blocks.lib.glsl"
#include "prefix.lib.glsl"

#pragma read uint counts
#pragma write uint offsets
#pragma write uint totals

void main()
{
  uint bucket = gl_WorkGroupID.x;
  uint blocks = (list_length_load(0u) + BLOCK - 1u) / BLOCK;
  uint share = (blocks + 255u) / 256u;
  uint first = gl_LocalInvocationIndex * share;
  uint end = min(first + share, blocks);

  uint sum = 0u;
  for (uint block = first; block < end; block++) {
    sum += counts_load(block * 256u + bucket);
  }
  uvec2 sums = prefix_sum(sum);
  uint before = sums.x;
  for (uint block = first; block < end; block++) {
    offsets_store(block * 256u + bucket, before);
    before += counts_load(block * 256u + bucket);
  }
  if (gl_LocalInvocationIndex == 0u) {
    totals_store(bucket, sums.y);
  }
}
