// Packs one of the three parts of uploaded splats' view-dependent colour.

#include "staged.lib.glsl"
#include "stored.lib.glsl"

#pragma write uvec4 sh_part
#pragma uniform int u_part
#pragma uniform int u_coefficients

vec3 coefficient(uint index, int number)
{
  return number < u_coefficients ? staged_sh(index, number) : vec3(0.0);
}

void element(uint index)
{
  vec3 largest = vec3(0.0);
  for (int number = 1; number < u_coefficients; number++) {
    largest = max(largest, abs(staged_sh(index, number)));
  }
  float code = encode_sh_scale(max(largest.r, max(largest.g, largest.b)));
  float shrink = 1.0 / decode_sh_scale(code);

  vec3 a = coefficient(index, 4 * u_part + 1) * shrink;
  vec3 b = coefficient(index, 4 * u_part + 2) * shrink;
  vec3 c = coefficient(index, 4 * u_part + 3) * shrink;
  vec3 d = coefficient(index, 4 * u_part + 4) * shrink;
  vec3 last = vec3(coefficient(index, 13)[u_part],
                   coefficient(index, 14)[u_part],
                   coefficient(index, 15)[u_part]);
  sh_part_store(index,
                uvec4(packSnorm4x8(vec4(a.r, b.r, c.r, d.r)),
                      packSnorm4x8(vec4(a.g, b.g, c.g, d.g)),
                      packSnorm4x8(vec4(a.b, b.b, c.b, d.b)),
                      packSnorm4x8(vec4(last * shrink, code))));
}
