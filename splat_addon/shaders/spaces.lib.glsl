// Takes a splat between the spaces in which functions run, and gives them their context.

#include "camera.lib.glsl"
#include "record.lib.glsl"
#include "splat.lib.glsl"

#define SPACE_OBJECT 0
#define SPACE_WORLD 1
#define SPACE_VIEW 2
// The world's axes, about the head. The projection works in it.
#define SPACE_HEAD 3

// Which splat it is, and where it is seen from.
struct Whereabouts {
  uint index;
  uint count;
  Record record;
  Head head;
};

struct Affine {
  mat3 linear;
  vec3 origin;
};

Affine head_from(int space, Whereabouts at)
{
  if (space == SPACE_OBJECT) {
    return Affine(at.record.linear, at.record.origin);
  }
  if (space == SPACE_VIEW) {
    return Affine(at.head.axes, vec3(0.0));
  }
  return Affine(mat3(1.0), space == SPACE_WORLD ? -at.head.position : vec3(0.0));
}

// Of an instance that is scaled flat, this is 0.
Affine inverted(Affine map)
{
  mat3 faces = cofactors(map.linear);
  float volume = dot(map.linear[0], faces[0]);
  mat3 linear = transpose(faces) * (volume == 0.0 ? 0.0 : 1.0 / volume);
  return Affine(linear, -(linear * map.origin));
}

Splat mapped(Affine map, Splat splat)
{
  vec3 position = map.linear * splat.position + map.origin;
  return Splat(position, map.linear * splat.axes, splat.color, splat.opacity);
}

Splat change_space(Splat splat, int before, int after, Whereabouts at)
{
  if (before == after) {
    return splat;
  }
  Splat moved = mapped(head_from(before, at), splat);
  if (after == SPACE_HEAD) {
    return moved;
  }
  return mapped(inverted(head_from(after, at)), moved);
}

// Gives a splat of the space `home` the change from `before` to `after` in another space. Taking
// `after` itself back would round what has not changed, by millimetres at 100 km from the origin.
Splat changed_alike(Splat splat, int home, Splat before, Splat after, int space, Whereabouts at)
{
  mat3 back = inverted(head_from(home, at)).linear * head_from(space, at).linear;
  return Splat(splat.position + back * (after.position - before.position),
               splat.axes + back * (after.axes - before.axes),
               after.color,
               after.opacity);
}

mat4 as_matrix(mat3 linear, vec3 origin)
{
  return mat4(vec4(linear[0], 0.0), vec4(linear[1], 0.0), vec4(linear[2], 0.0), vec4(origin, 1.0));
}

// For a splat at `position` in that space.
Context context_in(int space, vec3 position, Whereabouts at)
{
  Affine to_head = head_from(space, at);
  Affine from_head = inverted(to_head);
  vec3 place = to_head.linear * position + to_head.origin;
  Camera camera = load_camera(0);
  bool orthographic = camera.lens == LENS_ORTHOGRAPHIC;
  float depth = orthographic ? 1.0 : abs(view_depth(camera, place * at.head.axes));
  return Context(at.index,
                 at.count,
                 from_head.origin,
                 unit_vector(from_head.linear * (orthographic ? at.head.axes[2] : place)),
                 length(from_head.linear * at.head.axes[0]) * depth / camera.focal.x,
                 as_matrix(at.record.linear, at.record.origin + at.head.position),
                 as_matrix(transpose(at.head.axes), -(at.head.position * at.head.axes)));
}
