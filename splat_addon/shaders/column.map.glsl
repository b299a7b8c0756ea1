// Copies the slots or the keys out of a list of pairs, for the CPU to read.

#pragma read uvec2 pairs
#pragma write uint column
#pragma uniform int u_column

void element(uint index)
{
  column_store(index, pairs_load(index)[u_column]);
}
