// Transforms, projects, colours and keys every instance of one set of stored splats.

#include "box.lib.glsl"
#include "ewa.lib.glsl"
#include "key.lib.glsl"
#include "sh.lib.glsl"

#pragma read uvec4 heads
#pragma read uvec4 tails
#pragma read uvec4 sh0
#pragma read uvec4 sh1
#pragma read uvec4 sh2
// For each instance: three rows of its matrix, then opacity, SH degree and flags.
#pragma read vec4 records

#pragma write uvec4 shapes
#pragma write uvec4 tints
#pragma write uvec2 pairs
#pragma write uint boxes

#pragma uniform int u_last_slot
#pragma uniform int u_splats
#pragma uniform int u_first_record
#pragma uniform int u_key_bits
// Set for an order that later cameras will use: it keeps the splats that this one does not see.
#pragma uniform int u_keep_unseen

uint visible_box(Camera camera, Projected splat)
{
  vec2 extent = splat_extent(splat);
  vec2 low = max(ceil(splat.center - extent - 0.5), vec2(0.0));
  vec2 high = min(floor(splat.center + extent - 0.5), camera.size - 1.0);
  bool finite = extent.x + extent.y + abs(splat.center.x) + abs(splat.center.y) < 1e30;
  if (finite && splat.opacity > LEAST_ALPHA && low.x <= high.x && low.y <= high.y) {
    vec2 cell = camera.cell_size;
    return encode_box(uvec2((low + 0.5) / cell), uvec2((high + 0.5) / cell));
  }
  return EMPTY_BOX;
}

// `ray` runs from the camera to the splat. The adjugate takes it into the scan's own space.
vec3 view_dependent_color(uint index, int degree, mat3 linear, vec3 ray)
{
  vec3 normal = cross(linear[1], linear[2]);
  vec3 local = ray * mat3(normal, cross(linear[2], linear[0]), cross(linear[0], linear[1]));
  local /= max(max(abs(local.x), abs(local.y)), max(abs(local.z), 1e-30));
  local *= (dot(linear[0], normal) < 0.0 ? -1.0 : 1.0) / max(length(local), 1.0);
  uvec4 part1 = uvec4(0u);
  uvec4 part2 = uvec4(0u);
  if (degree > 1) {
    part1 = sh1_load(index);
  }
  if (degree > 2) {
    part2 = sh2_load(index);
  }
  return sh_color(sh0_load(index), part1, part2, degree, local);
}

void element(uint slot)
{
  // Slots run against the splats. Of two with one key, the earlier then lies in front, as it did
  // in training.
  uint number = uint(u_last_slot) - slot;
  uint instance = number / uint(u_splats);
  uint index = number - instance * uint(u_splats);
  Splat splat = decode_splat(heads_load(index), tails_load(index));

  uint record = 4u * (uint(u_first_record) + instance);
  vec4 row_x = records_load(record);
  vec4 row_y = records_load(record + 1u);
  vec4 row_z = records_load(record + 2u);
  vec4 look = records_load(record + 3u);
  mat3 linear = transpose(mat3(row_x.xyz, row_y.xyz, row_z.xyz));
  float opacity = min(splat.opacity * look.x, 1.0);
  int degree = int(look.y);
  uint flags = uint(look.z);

  Camera camera = load_camera();
  vec3 ray = linear * splat.position + (vec3(row_x.w, row_y.w, row_z.w) - camera.eye);
  vec3 in_view = ray * camera.axes;

  uint box = EMPTY_BOX;
  if (in_view.z > camera.clip.x && in_view.z < camera.clip.y) {
    mat3 axes = splat_axes(splat.rotation, splat.scale);
    bool antialiased = (flags & FLAG_ANTIALIASED) != 0u;
    Projected projected = project_ewa(camera, in_view, linear, axes, opacity, antialiased);
    box = visible_box(camera, projected);
    if (box != EMPTY_BOX) {
      vec3 color = splat.color;
      if (degree > 0) {
        vec3 along = camera.orthographic ? camera.axes[2] : ray;
        color += view_dependent_color(index, degree, linear, along);
      }
      projected.color = (flags & FLAG_HOLDOUT) != 0u ? vec3(0.0) : clamp(color, 0.0, LARGEST_HALF);
      projected.flags = flags;
      shapes_store(slot, encode_shape(projected));
      tints_store(slot, encode_tint(projected));
    }
  }

  uint key = distance_key(in_view.z, u_key_bits);
  if (box == EMPTY_BOX && !(u_keep_unseen != 0 && opacity > LEAST_ALPHA)) {
    key = invalid_key(u_key_bits);
  }
  if (camera.orthographic && key != invalid_key(u_key_bits)) {
    key = linear_key((in_view.z - camera.key_range.x) * camera.key_range.y, u_key_bits);
  }
  pairs_store(slot, uvec2(slot, key));
  boxes_store(slot, box);
}
