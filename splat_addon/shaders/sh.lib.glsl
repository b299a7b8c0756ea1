// View-dependent colour: real spherical harmonics in the trainer's basis (Kerbl et al. 2023).

#include "stored.lib.glsl"

#define SH_C0 0.28209479

vec3 sh_sum(uvec4 part, vec4 basis)
{
  return vec3(dot(unpackSnorm4x8(part.x), basis),
              dot(unpackSnorm4x8(part.y), basis),
              dot(unpackSnorm4x8(part.z), basis));
}

// Bands 1 to `degree`, seen along the unit vector `d` in the scan's own space.
vec3 sh_color(uvec4 part0, uvec4 part1, uvec4 part2, int degree, vec3 d)
{
  vec3 sq = d * d;
  vec4 extra = unpackSnorm4x8(part0.w);
  float y4 = degree > 1 ? 1.09254843 * d.x * d.y : 0.0;
  vec3 sum = sh_sum(part0, vec4(0.48860251 * vec3(-d.y, d.z, -d.x), y4));
  if (degree > 1) {
    sum += sh_sum(part1,
                  vec4(-1.09254843 * d.y * d.z,
                       0.31539157 * (3.0 * sq.z - 1.0),
                       -1.09254843 * d.x * d.z,
                       0.54627422 * (sq.x - sq.y)));
  }
  if (degree > 2) {
    sum += sh_sum(part2,
                  vec4(-0.59004359 * d.y * (3.0 * sq.x - sq.y),
                       2.89061144 * d.x * d.y * d.z,
                       -0.45704580 * d.y * (5.0 * sq.z - 1.0),
                       0.37317633 * d.z * (5.0 * sq.z - 3.0)));
    vec3 last = vec3(-0.45704580 * d.x * (5.0 * sq.z - 1.0),
                     1.44530572 * d.z * (sq.x - sq.y),
                     -0.59004359 * d.x * (sq.x - 3.0 * sq.y));
    sum += vec3(dot(extra.xyz, last),
                dot(unpackSnorm4x8(part1.w).xyz, last),
                dot(unpackSnorm4x8(part2.w).xyz, last));
  }
  return sum * decode_sh_scale(extra.w);
}
