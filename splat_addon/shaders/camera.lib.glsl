// One eye's camera, and its way from points to pixels and back; render/camera.py is the twin.
// View space is x right, y down, z forward.

#include "constants.lib.glsl"

#define HALF_TURN 3.14159265

#define LENS_PERSPECTIVE 0
#define LENS_ORTHOGRAPHIC 1
#define LENS_EQUIRECTANGULAR 2
#define LENS_EQUIDISTANT 3
#define LENS_EQUISOLID 4

struct Camera {
  mat3 axes; // columns: right, down and forward in the world
  vec3 eye;  // from the head
  vec2 focal;
  vec2 center;
  vec4 tangent_limits;
  vec2 size;
  vec2 clip;
  vec2 defocus;
  float focus;
  int lens;
  vec2 lens_point;
  vec2 cell_size;
  float max_angle;
  float max_radius; // where a fisheye's picture has that angle, in focal lengths
  float period; // the pixels after which an equirectangular picture repeats, or 0
};

Camera load_camera(int eye)
{
  int at = FIRST_EYE_ROW + ROWS_PER_EYE * eye;
  vec4 right = frame_rows_load(at);
  vec4 down = frame_rows_load(at + 1);
  vec4 ahead = frame_rows_load(at + 2);
  Camera camera;
  camera.axes = mat3(right.xyz, down.xyz, ahead.xyz);
  camera.eye = vec3(right.w, down.w, ahead.w);
  camera.focal = frame_rows_load(at + 3).xy;
  camera.center = frame_rows_load(at + 3).zw;
  camera.tangent_limits = frame_rows_load(at + 4);
  camera.size = frame_rows_load(at + 5).xy;
  camera.clip = frame_rows_load(at + 5).zw;
  camera.defocus = frame_rows_load(at + 6).xy;
  camera.focus = frame_rows_load(at + 6).z;
  camera.lens = int(frame_rows_load(at + 6).w);
  camera.lens_point = frame_rows_load(at + 7).xy;
  camera.cell_size = frame_rows_load(at + 7).zw;
  camera.max_angle = frame_rows_load(at + 8).x;
  camera.period = frame_rows_load(at + 8).y;
  camera.max_radius = frame_rows_load(at + 8).z;
  return camera;
}

bool is_panorama(Camera camera)
{
  return camera.lens >= LENS_EQUIRECTANGULAR;
}

// What clip planes, focus and depth limits are compared with.
float view_depth(Camera camera, vec3 in_view)
{
  return is_panorama(camera) ? length(in_view) : in_view.z;
}

// atan(y, x), also where x is 0, which fast maths gets wrong.
float angle_of(float y, float x)
{
  return atan(y, x == 0.0 ? 1e-20 : x);
}

vec2 pixel_of(Camera camera, vec3 in_view)
{
  vec2 planar = in_view.xy;
  if (camera.lens == LENS_PERSPECTIVE) {
    planar /= in_view.z;
  }
  else if (camera.lens == LENS_EQUIRECTANGULAR) {
    planar = vec2(angle_of(in_view.x, in_view.z), angle_of(in_view.y, length(in_view.xz)));
  }
  else if (camera.lens != LENS_ORTHOGRAPHIC) {
    float aside = length(in_view.xy);
    float angle = angle_of(aside, in_view.z);
    planar *= (camera.lens == LENS_EQUISOLID ? 2.0 * sin(0.5 * angle) : angle) / max(aside, 1e-30);
  }
  return camera.center + camera.focal * planar;
}

// A pixel's ray, as long as a unit of view_depth. If orthographic, x and y are where it starts.
// Outside a panorama's picture it is 0.
vec3 ray_of(Camera camera, vec2 pixel)
{
  vec2 planar = (pixel - camera.center) / camera.focal;
  if (!is_panorama(camera)) {
    return vec3(planar, 1.0);
  }
  if (camera.lens == LENS_EQUIRECTANGULAR) {
    return vec3(cos(planar.y) * sin(planar.x), sin(planar.y), cos(planar.y) * cos(planar.x));
  }
  float radius = length(planar);
  if (radius > camera.max_radius) {
    return vec3(0.0);
  }
  if (camera.lens == LENS_EQUISOLID) {
    // A driver's asin can be off by a pixel of a large picture.
    float square = radius * radius;
    return vec3(planar * sqrt(max(1.0 - 0.25 * square, 0.0)), 1.0 - 0.5 * square);
  }
  return vec3(planar * (sin(radius) / max(radius, 1e-30)), cos(radius));
}

bool is_ray(vec3 ray)
{
  return dot(ray, ray) > 0.0;
}

// Of all the columns that are the same as `x` in a picture that repeats, the nearest to `target`.
float nearest_repeat(Camera camera, float x, float target)
{
  return camera.period > 0.0 ? x - camera.period * round((x - target) / camera.period) : x;
}
