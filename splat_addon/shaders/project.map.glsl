// Generates or reads, modifies, projects, colours and keys some instances of one set of splats.
//
// render/programs.py supplies "projection", a file of projections/, and "functions", the chain of
// a generator and modifiers. EYES is 1 or 2.

#include "box.lib.glsl"
#include "key.lib.glsl"
#include "projection"
#include "sh.lib.glsl"
#include "spaces.lib.glsl"

#pragma read uvec4 heads
#pragma read uvec4 tails
#pragma read uvec4 sh0
#pragma read uvec4 sh1
#pragma read uvec4 sh2
#pragma read uint indices

#pragma write uvec4 shapes
#pragma write uvec4 tints
#pragma write uvec4 maps_uv if RAYS
#pragma write uvec4 maps_vw if RAYS
#pragma write uvec2 pairs
#pragma write uint boxes

// The last slot of these instances, the splats in each, the first one's record, and the splats in
// their data if `indices` lists some of them, or else 0.
#pragma uniform ivec4 u_run
// The slots for each eye; and the one eye to write, where an element can write just one, or -1.
#pragma uniform ivec2 u_eyes
#pragma uniform int u_key_bits
// Set for an order that later cameras will use: it keeps the splats that this one does not see.
#pragma uniform int u_keep_unseen

#include "functions"

uint visible_box(Camera camera, Projected splat)
{
  vec2 extent = splat_extent(splat);
  vec2 low = max(ceil(splat.center - extent - 0.5), vec2(0.0));
  vec2 high = min(floor(splat.center + extent - 0.5), camera.size - 1.0);
#ifdef RAYS
  float other_side = camera.period - abs(splat.center.x - 0.5 * camera.size.x) - extent.x;
  if (camera.period > 0.0 && other_side < 0.5 * camera.size.x) {
    low.x = 0.0;
    high.x = camera.size.x - 1.0;
  }
#endif
  bool finite = extent.x + extent.y + abs(splat.center.x) + abs(splat.center.y) < 1e30;
  if (finite && extent.x > 0.0 && low.x <= high.x && low.y <= high.y) {
    vec2 cell = camera.cell_size;
    return encode_box(uvec2((low + 0.5) / cell), uvec2((high + 0.5) / cell));
  }
  return EMPTY_BOX;
}

// `place` is the splat's, from the head. The cofactors take its ray into the scan's own space.
vec3 view_dependent_color(Whereabouts at, vec3 place)
{
  int degree = at.record.sh_degree;
  if (degree == 0) {
    return vec3(0.0);
  }
  mat3 faces = cofactors(at.record.linear);
  vec3 ray = at.head.order == ORDER_SIGNED_DEPTH ? at.head.axes[2] : place;
  vec3 local = unit_vector(ray * faces) * (dot(at.record.linear[0], faces[0]) < 0.0 ? -1.0 : 1.0);
  uvec4 part1 = uvec4(0u);
  uvec4 part2 = uvec4(0u);
  if (degree > 1) {
    part1 = sh1_load(at.index);
  }
  if (degree > 2) {
    part2 = sh2_load(at.index);
  }
  return sh_color(sh0_load(at.index), part1, part2, degree, local);
}

// Whether a splat lies within `guard` half pictures of the view, so that a turn may soon show it.
bool is_guarded(Splat splat, float guard)
{
  Camera camera = load_camera(0);
  vec3 in_view = (splat.position - camera.eye) * camera.axes;
  float radius = 3.0 * (length(splat.axes[0]) + length(splat.axes[1]) + length(splat.axes[2]));
  float depth = camera.lens == LENS_ORTHOGRAPHIC ? 1.0 : in_view.z;
  vec2 off = abs(camera.focal * in_view.xy + (camera.center - 0.5 * camera.size) * depth);
  vec2 room = 0.5 * (1.0 + guard) * camera.size * depth + camera.focal * radius;
  return guard == 0.0 || is_panorama(camera) || all(lessThanEqual(off, room));
}

uint sort_key(Head head, vec3 place, bool visible)
{
  float depth = dot(place, head.axes[2]);
  uint key = distance_key(head.order == ORDER_DISTANCE ? length(place) : depth, u_key_bits);
  if (key == invalid_key(u_key_bits)) {
    return key;
  }
  if (head.order == ORDER_SIGNED_DEPTH) {
    return linear_key((depth - head.key_range.x) * head.key_range.y, u_key_bits);
  }
  // What shows although its centre is behind the camera lies before all else.
  return visible && head.order == ORDER_DEPTH && depth < 0.0 ? distance_key(0.0, u_key_bits) : key;
}

void store_for_eye(int eye, uint slot, Projected given, vec3 color, uint flags)
{
  if (u_eyes.y < 0 || u_eyes.y == eye) {
    uint at = slot + uint(eye * u_eyes.x);
    Projected splat = given;
    splat.color = color;
    splat.flags = flags;
    shapes_store(at, encode_shape(splat));
    tints_store(at, encode_tint(splat));
#ifdef RAYS
    maps_uv_store(at, floatBitsToUint(splat.map_uv));
    maps_vw_store(at, floatBitsToUint(splat.map_vw));
#endif
  }
}

void element(uint written)
{
  // Slots run against the splats. Of two with one key, the earlier then lies in front, as it did
  // in training.
  uint slot = written - uint(max(u_eyes.y, 0) * u_eyes.x);
  uint number = uint(u_run.x) - slot;
  uint instance = number / uint(u_run.y);

  Whereabouts at;
  at.index = number - instance * uint(u_run.y);
  at.count = uint(u_run.y);
  if (u_run.w > 0) {
    at.count = uint(u_run.w);
    at.index = indices_load(at.index);
  }
#ifndef GENERATED
  // Asked for before the record, so that the two reads wait together.
  uvec4 head = heads_load(at.index);
  uvec4 tail = tails_load(at.index);
#endif
  at.head = load_head();
  at.record = load_record(uint(u_run.z) + instance, at.head);
  uint flags = at.record.flags;

  Splat splat = Splat(vec3(0.0), mat3(0.0), vec3(0.0), 0.0);
#ifndef GENERATED
  Stored stored = decode_stored(head, tail);
  mat3 axes = splat_axes(stored.rotation, stored.scale);
  splat = Splat(stored.position, axes, stored.color, stored.opacity);
  flags |= stored.scale.z < FLAT_SCALE ? FLAG_FLAT : 0u;
#endif
#ifdef FUNCTIONS
#  ifndef GENERATED
  splat.color += view_dependent_color(at, at.record.linear * splat.position + at.record.origin);
#  endif
  splat = run_functions(splat, at, SPACE_HEAD);
#else
  splat = change_space(splat, SPACE_OBJECT, SPACE_HEAD, at);
#endif
  float opacity = min(splat.opacity * at.record.opacity, max(splat.opacity, 1.0));

  Projected first = absent_splat();
  Projected second = absent_splat();
  uint box = EMPTY_BOX;
  for (int eye = 0; eye < EYES; eye++) {
    Camera camera = load_camera(eye);
    Seen seen = seen_by(camera, splat.position, splat.axes, opacity, flags, at.record.optics);
    Projected projected = project_splat(camera, seen);
    uint own_box = visible_box(camera, projected);
    if (own_box != EMPTY_BOX) {
      box = eye == 0 ? own_box : joined_boxes(box, own_box);
      if (eye == 0) {
        first = projected;
      }
      else {
        second = projected;
      }
    }
  }

  if (box != EMPTY_BOX) {
    vec3 color = splat.color;
#ifndef FUNCTIONS
    color += view_dependent_color(at, splat.position);
#endif
    // Unlike clamp, this comparison turns a NaN into 0.
    color = min(mix(vec3(0.0), color, greaterThan(color, vec3(0.0))), vec3(LARGEST_HALF));
    color = (flags & FLAG_HOLDOUT) != 0u ? vec3(0.0) : color;
    store_for_eye(0, slot, first, color, flags);
    if (EYES > 1) {
      store_for_eye(1, slot, second, color, flags);
    }
  }

  bool kept = box != EMPTY_BOX;
  if (!kept && u_keep_unseen != 0) {
    kept = splat_reach(opacity) > 0.0 && is_guarded(splat, at.record.optics.guard);
  }
  uint key = kept ? sort_key(at.head, splat.position, box != EMPTY_BOX) : invalid_key(u_key_bits);
  pairs_store(written, uvec2(slot, key));
  boxes_store(written, box);
}
