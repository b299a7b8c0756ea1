// Copies one face of a cube of mesh pictures into a panorama, and turns its depths into distances.
// A face looks along an axis of view space, either way, and has one pixel to spare on each side.

#include "camera.lib.glsl"
#include "far.lib.glsl"

#pragma read image face
// What the faces before this one have given.
#pragma read image earlier
// The face's number, and its width.
#pragma uniform ivec2 u_face
#pragma write rgba32f result

vec4 surface_at(vec2 place, float cosine)
{
  ivec2 corner = ivec2(place - 0.5);
  vec4 nearest = face_load(ivec2(place));
  vec4 around;
  for (int i = 0; i < 4; i++) {
    around[i] = nearest.r / face_load(corner + ivec2(i & 1, i >> 1)).r;
  }
  // Across a plane, one over the depth is linear. Across an edge, there is nothing in between.
  if (all(lessThan(abs(around - 1.0), vec4(0.1)))) {
    vec2 within = place - 0.5 - vec2(corner);
    vec2 rows = mix(around.xz, around.yw, within.x);
    nearest.r /= mix(rows.x, rows.y, within.y);
  }
  nearest.r = min(nearest.r / cosine, FAR);
  return nearest;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec3 ray = ray_of(load_camera(0), gl_FragCoord.xy);
  int axis = u_face.x / 2;
  float way = u_face.x % 2 == 0 ? 1.0 : -1.0;
  vec3 turned = vec3(way * ray[(axis + 1) % 3], ray[(axis + 2) % 3], way * ray[axis]);
  vec4 surface = u_face.x == 0 ? vec4(FAR, 1.0, 0.0, 1.0) : earlier_load(pixel);
  if (turned.z > 0.0 && max(abs(turned.x), abs(turned.y)) <= turned.z) {
    float half_width = 0.5 * float(u_face.y);
    surface = surface_at(half_width + (half_width - 1.0) * turned.xy / turned.z, turned.z);
  }
  result_store(pixel, surface);
}
