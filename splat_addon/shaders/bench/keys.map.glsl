// Makes the sorter's input from keys that were uploaded as two 16-bit halves each.

#pragma read float halves
#pragma write uvec2 pairs

void element(uint slot)
{
  uint key = uint(halves_load(2u * slot)) | (uint(halves_load(2u * slot + 1u)) << 16u);
  pairs_store(slot, uvec2(slot, key));
}
