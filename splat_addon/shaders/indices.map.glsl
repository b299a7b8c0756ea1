// Takes in a list of indices; render/indices.py says how they travel as floats.

#pragma read float listed
#pragma write uint indices if PLAIN
#pragma write uvec2 pairs if PAIRS

void element(uint at)
{
  uint index = floatBitsToUint(listed_load(at)) & 0x0FFFFFFFu;
#ifdef PLAIN
  indices_store(at, index);
#else
  pairs_store(at, uvec2(index, 0u));
#endif
}
