// Packs uploaded splats' view-dependent colour. DEGREE_2 and DEGREE_3 each add a part.

#include "staged.lib.glsl"
#include "stored.lib.glsl"

#pragma write uvec4 sh0
#pragma write uvec4 sh1 if DEGREE_2
#pragma write uvec4 sh2 if DEGREE_3
#pragma uniform int u_coefficients

uvec4 encode_part(vec3 a, vec3 b, vec3 c, vec3 d, vec3 last, float code)
{
  float shrink = 1.0 / decode_sh_scale(code);
  return uvec4(packSnorm4x8(vec4(a.r, b.r, c.r, d.r) * shrink),
               packSnorm4x8(vec4(a.g, b.g, c.g, d.g) * shrink),
               packSnorm4x8(vec4(a.b, b.b, c.b, d.b) * shrink),
               packSnorm4x8(vec4(last * shrink, code)));
}

void element(uint index)
{
  vec3 h[16];
  vec3 largest = vec3(0.0);
  for (int number = 1; number < 16; number++) {
    h[number] = vec3(0.0);
    if (number < u_coefficients) {
      h[number] = staged_sh(index, number);
    }
    largest = max(largest, abs(h[number]));
  }
  float code = encode_sh_scale(max(largest.r, max(largest.g, largest.b)));
  sh0_store(index, encode_part(h[1], h[2], h[3], h[4], vec3(h[13].r, h[14].r, h[15].r), code));
#ifdef DEGREE_2
  sh1_store(index, encode_part(h[5], h[6], h[7], h[8], vec3(h[13].g, h[14].g, h[15].g), code));
#endif
#ifdef DEGREE_3
  sh2_store(index, encode_part(h[9], h[10], h[11], h[12], vec3(h[13].b, h[14].b, h[15].b), code));
#endif
}
