// Takes in an order that the CPU sorted; render/cpu_sort.py says how its slots travel as floats.

#pragma read float slots
#pragma write uvec2 pairs

void element(uint index)
{
  pairs_store(index, uvec2(floatBitsToUint(slots_load(index)) & 0x0FFFFFFFu, 0u));
}
