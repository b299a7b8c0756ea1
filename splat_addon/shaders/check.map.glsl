// The least program round one function, compiled only to hear what the driver finds wrong with it.

#include "spaces.lib.glsl"

#pragma write uint results

#include "functions"

void element(uint index)
{
  Whereabouts at = Whereabouts(index, 1u, load_record(0u, load_head()), load_head());
  Splat splat = run_functions(Splat(vec3(0.0), mat3(1.0), vec3(0.0), 1.0), at, SPACE_OBJECT);
  results_store(index, floatBitsToUint(splat.opacity));
}
