// An instance's matrix and settings, as render/placement.py lays them out.

#include "constants.lib.glsl"

#pragma read vec4 records

#define ROWS_PER_RECORD 6u

struct Record {
  mat3 linear;
  vec3 origin; // from the head
  float opacity;
  int sh_degree;
  uint flags;
  Optics optics;
  uint values; // the row of `records` at which its functions' uniforms start
};

Record load_record(uint number, Head head)
{
  uint at = ROWS_PER_RECORD * number;
  vec4 row_x = records_load(at);
  vec4 row_y = records_load(at + 1u);
  vec4 row_z = records_load(at + 2u);
  vec4 look = records_load(at + 3u);
  vec3 optics = default_optics();
  vec4 rest = vec4(0.0);
  // Most instances have nothing in their last two rows.
  if (look.w != 0.0) {
    vec3 own = records_load(at + 4u).xyz;
    optics = mix(optics, own, step(0.0, own));
    rest = records_load(at + 5u);
  }

  Record record;
  record.linear = transpose(mat3(row_x.xyz, row_y.xyz, row_z.xyz));
  // Far from the world's origin the first difference is exact, and the second holds the fractions.
  record.origin = (vec3(row_x.w, row_y.w, row_z.w) - head.position) +
                  (rest.xyz - head.position_rest);
  record.opacity = look.x;
  record.sh_degree = min(int(look.y), most_sh_degree());
  record.flags = uint(look.z);
  record.optics = Optics(optics.x, optics.y, optics.z);
  record.values = uint(rest.w);
  return record;
}
