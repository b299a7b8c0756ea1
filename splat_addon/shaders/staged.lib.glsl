// A slab of splats as uploaded: one plane of floats for each of the Cloud's arrays.

#pragma read float staged
#pragma uniform int u_slab_first
#pragma uniform int u_slab_count

// `plane` is the number of floats that each splat has in the planes before this one.
uint staged_at(uint splat, uint plane, uint width)
{
  return plane * uint(u_slab_count) + (splat - uint(u_slab_first)) * width;
}

vec3 staged_triple(uint at)
{
  return vec3(staged_load(at), staged_load(at + 1u), staged_load(at + 2u));
}

vec3 staged_sh(uint splat, int coefficient)
{
  return staged_triple(staged_at(splat, uint(11 + 3 * coefficient), 3u));
}
