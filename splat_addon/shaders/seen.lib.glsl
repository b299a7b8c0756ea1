// A splat in one eye's view space: what every file in projections/ takes in.

#include "camera.lib.glsl"

// In square pixels. With none at all, a splat's shape could not be inverted.
#define LEAST_BLUR 0.001

struct Seen {
  vec3 center;
  // How x, y and z depend on a unit Gaussian: the rows of the matrix of its axes.
  vec3 row_x;
  vec3 row_y;
  vec3 row_z;
  float opacity;
  uint flags;
  float blur;   // a variance, in square pixels
  vec2 defocus; // variances along x and y at the splat, in square units of the world
};

// `center` is from the head, and it and the `axes` are along the world's axes.
Seen seen_by(Camera camera, vec3 center, mat3 axes, float opacity, uint flags, Optics optics)
{
  // From another point of the lens, space is sheared about the plane in focus.
  vec2 moved = camera.lens_point * optics.defocus;
  mat3 view = camera.axes;
  view[0] += moved.x / camera.focus * view[2];
  view[1] += moved.y / camera.focus * view[2];

  Seen seen;
  seen.center = (center - camera.eye) * view - vec3(moved, 0.0);
  seen.row_x = view[0] * axes;
  seen.row_y = view[1] * axes;
  seen.row_z = view[2] * axes;
  seen.opacity = opacity;
  seen.flags = flags;
  seen.blur = max(optics.blur, LEAST_BLUR);
  // A disc of radius r has the variance r²/4.
  float off_focus = view_depth(camera, seen.center) / camera.focus - 1.0;
  vec2 radii = camera.defocus * (optics.defocus * off_focus);
  seen.defocus = 0.25 * radii * radii;
  return seen;
}

// How the splat's extent along a direction of view space depends on the unit Gaussian.
vec3 row_along(Seen seen, vec3 direction)
{
  return mat3(seen.row_x, seen.row_y, seen.row_z) * direction;
}
