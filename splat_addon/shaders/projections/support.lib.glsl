// The ellipsoid outside which a splat is too faint to draw, and outlines that hold its picture.

#include "covariance.lib.glsl"
#include "seen.lib.glsl"

// In square pixels, for rounding.
#define OUTLINE_SLACK 0.05

// It is all points `seen.center + axes·x + sqrt(pad)·y` with |x|² + |y|² ≤ k.
struct Support {
  Seen seen;
  float pad;
  float k;
  float eye_distance; // from its centre to the eye, in standard deviations
};

// The covariance of the splat's extents along two directions.
float shared_variance(Support support, vec3 a, vec3 b)
{
  return dot(row_along(support.seen, a), row_along(support.seen, b)) + support.pad * dot(a, b);
}

// No point of it lies further from its centre.
float support_radius(Support support)
{
  Seen seen = support.seen;
  vec3 squares = seen.row_x * seen.row_x + seen.row_y * seen.row_y + seen.row_z * seen.row_z;
  return sqrt(support.k * (squares.x + squares.y + squares.z + support.pad));
}

// The support's half depth over the depth of its centre, squared. From 1 on it has no outline.
float squared_nearness(Support support)
{
  float depth = support.seen.center.z;
  vec3 ahead = vec3(0.0, 0.0, 1.0);
  return depth > 0.0 ? support.k * shared_variance(support, ahead, ahead) / (depth * depth) : 2.0;
}

// In all outlines `deviation` holds the radii, until project_splat scales them.
Projected outline_of(vec2 center, vec3 xx_xy_yy)
{
  return ellipse(center, blurred(covariance_with(xx_xy_yy), vec2(OUTLINE_SLACK)));
}

// The ellipse through the corners of the part of a rectangle that is in the picture.
Projected outline_round(Camera camera, vec2 low, vec2 high)
{
  vec2 first = max(low, vec2(0.0));
  vec2 last = min(high, camera.size);
  vec2 squares = 0.5 * (last - first) * (last - first);
  if (first.x > last.x || first.y > last.y) {
    return absent_splat();
  }
  return outline_of(0.5 * (first + last), vec3(squares.x, 0.0, squares.y));
}

// Seen along the third axis: the middle and half of the angles, from `ahead` towards `aside`, at
// which the eye's rays meet the support. If it surrounds the eye, that is a whole turn.
vec2 angular_span(Support support, vec3 aside, vec3 ahead)
{
  vec2 place = vec2(dot(support.seen.center, aside), dot(support.seen.center, ahead));
  float square = dot(place, place);
  vec2 unit = place * inversesqrt(max(square, 1e-30));
  vec3 along = unit.x * aside + unit.y * ahead;
  vec3 across = unit.y * aside - unit.x * ahead;
  float aa = support.k * shared_variance(support, along, along);
  float ab = support.k * shared_variance(support, along, across);
  float bb = support.k * shared_variance(support, across, across);
  float discriminant = ab * ab + bb * (square - aa);
  if (!(discriminant > 1e-5 * aa * bb)) {
    return vec2(0.0, HALF_TURN);
  }
  float root = sqrt(discriminant);
  vec2 sides = vec2(-angle_of(bb, root - ab), angle_of(bb, root + ab));
  float middle = angle_of(place.x, place.y) + 0.5 * (sides.x + sides.y);
  middle -= 2.0 * HALF_TURN * round(middle / (2.0 * HALF_TURN));
  return vec2(middle, 0.5 * (sides.y - sides.x) + 1e-4);
}

// In perspective, for a support that comes too near the camera's plane for an ellipse to hold it.
Projected outline_by_angles(Camera camera, Support support)
{
  vec2 x = angular_span(support, vec3(1.0, 0.0, 0.0), vec3(0.0, 0.0, 1.0));
  vec2 y = angular_span(support, vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0));
  vec2 low = tan(clamp(vec2(x.x - x.y, y.x - y.y), -1.57, 1.57));
  vec2 high = tan(clamp(vec2(x.x + x.y, y.x + y.y), -1.57, 1.57));
  return outline_round(
      camera, camera.center + camera.focal * low, camera.center + camera.focal * high);
}

// The exact picture of an ellipsoid with the support's spread across the ray to its centre, out to
// sqrt(k) standard deviations. It is worked out about the projected centre, or float32 cancels.
Projected outline_by_planes(Camera camera, Support support, float k, float depth_variance)
{
  vec3 center = support.seen.center;
  bool orthographic = camera.lens == LENS_ORTHOGRAPHIC;
  vec2 tangent = orthographic ? vec2(0.0) : center.xy / center.z;
  vec3 plane_x = camera.focal.x * vec3(1.0, 0.0, -tangent.x);
  vec3 plane_y = camera.focal.y * vec3(0.0, 1.0, -tangent.y);
  vec3 plane_w = vec3(0.0, 0.0, orthographic ? 0.0 : 1.0);
  float gain = k / (orthographic ? 1.0 : center.z * center.z - k * depth_variance);
  vec2 shift = -gain * vec2(shared_variance(support, plane_x, plane_w),
                            shared_variance(support, plane_y, plane_w));
  vec3 spread = vec3(shared_variance(support, plane_x, plane_x),
                     shared_variance(support, plane_x, plane_y),
                     shared_variance(support, plane_y, plane_y));
  vec2 planar = orthographic ? center.xy : tangent;
  return outline_of(camera.center + camera.focal * planar + shift,
                    shift.xxy * shift.xyy + gain * spread);
}

bool is_too_near(Camera camera, Support support, float most_nearness)
{
  return camera.lens == LENS_PERSPECTIVE &&
         squared_nearness(support) > most_nearness * most_nearness;
}

Projected exact_outline(Camera camera, Support support)
{
  if (is_too_near(camera, support, 0.8)) {
    return outline_by_angles(camera, support);
  }
  vec3 ahead = vec3(0.0, 0.0, 1.0);
  return outline_by_planes(camera, support, support.k, shared_variance(support, ahead, ahead));
}
