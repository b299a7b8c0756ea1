// A vote among the 256 threads of a workgroup, on 32 questions at once.
//
// It is a transposition of bit matrices in workgroup memory, so it needs neither subgroups nor
// atomics, and takes the same time whatever the votes are.

WORKGROUP uint ballot_cast[256];
WORKGROUP uint ballot_bytes[256];
WORKGROUP uint ballot_result[256];

// Every thread must call this, with one bit for each question. It is also a barrier.
void ballot(uint answers)
{
  uint me = gl_LocalInvocationIndex;
  ballot_cast[me] = answers;
  barrier();

  uint source = me & ~24u;
  uint shift = me & 24u;
  ballot_bytes[me] = ((ballot_cast[source] >> shift) & 255u) |
                     (((ballot_cast[source + 8u] >> shift) & 255u) << 8u) |
                     (((ballot_cast[source + 16u] >> shift) & 255u) << 16u) |
                     ((ballot_cast[source + 24u] >> shift) << 24u);
  barrier();

  uint voters = 0u;
  for (uint i = 0u; i < 8u; i++) {
    voters |= ((ballot_bytes[(me & ~7u) + i] >> (me & 7u)) & 0x01010101u) << i;
  }
  ballot_result[me] = voters;
  barrier();
}

// One bit for each of the threads from 32·word on that said yes.
uint ballot_voters(uint question, uint word)
{
  return ballot_result[word * 32u + question];
}

// The questions can also stand for 256 buckets, as the 16 columns and 16 rows of a grid.
uint bucket_answers(uint bucket)
{
  return (1u << (bucket & 15u)) | (0x10000u << (bucket >> 4u));
}

uint bucket_voters(uint bucket, uint word)
{
  return ballot_voters(bucket & 15u, word) & ballot_voters(16u + (bucket >> 4u), word);
}

uint bucket_count(uint bucket)
{
  uint count = 0u;
  for (uint word = 0u; word < 8u; word++) {
    count += uint(bitCount(bucket_voters(bucket, word)));
  }
  return count;
}

// How many threads before this one are in the bucket.
uint bucket_rank(uint bucket)
{
  uint me = gl_LocalInvocationIndex;
  uint rank = uint(bitCount(bucket_voters(bucket, me >> 5u) & ((1u << (me & 31u)) - 1u)));
  for (uint word = 0u; word < (me >> 5u); word++) {
    rank += uint(bitCount(bucket_voters(bucket, word)));
  }
  return rank;
}
