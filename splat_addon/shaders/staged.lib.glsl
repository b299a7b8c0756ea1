// A slab of splats as uploaded: one plane of floats for each of the Cloud's arrays.

#include "sh.lib.glsl"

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

Stored staged_splat(uint index)
{
  uint at = staged_at(index, 6u, 4u);
  vec4 rotation = vec4(staged_triple(at + 1u), staged_load(at));
  float norm = length(rotation);

  Stored splat;
  splat.position = staged_triple(staged_at(index, 0u, 3u));
  splat.scale = staged_triple(staged_at(index, 3u, 3u));
  splat.rotation = norm == 0.0 ? vec4(0.0, 0.0, 0.0, 1.0) : rotation / norm;
  splat.color = 0.5 + SH_C0 * staged_sh(index, 0);
  splat.opacity = staged_load(staged_at(index, 10u, 1u));
  return splat;
}
