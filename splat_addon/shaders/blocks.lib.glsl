// A list that workgroups share out in blocks, to deal it into 256 buckets in three passes: count
// each block's items by bucket, sum the counts over the blocks (offsets.comp.glsl), and scatter.
//
// Blender has no indirect dispatch. So there is a workgroup for every block that the list could
// have, and those past its real length, which only the GPU knows, leave at once.

#pragma read uint list_length

#define ROUNDS (BLOCK / 256u)

// The item that this thread takes in one round of its workgroup's block.
uint block_item(uint turn)
{
  return gl_WorkGroupID.x * BLOCK + turn * 256u + gl_LocalInvocationIndex;
}

bool block_is_past(uint count)
{
  return gl_WorkGroupID.x * BLOCK >= count;
}

// In the table of counts, this block's entry for the bucket that has this thread's number.
uint own_table_entry()
{
  return gl_WorkGroupID.x * 256u + gl_LocalInvocationIndex;
}
