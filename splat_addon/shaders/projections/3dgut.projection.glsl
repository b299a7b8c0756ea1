// 3DGUT: Along each pixel's ray, bounded by sample points
//
// After Wu et al. 2025. The outline is estimated from seven points, taken through the camera's
// own lens. It is the one method that suits any lens, so every panorama uses it.
//
// The estimate alone would cut large splats. So it is grown by as much as the lens can bend it,
// and where that is too much, it gives way to an exact outline or a bound from angles.

#include "projections/support.lib.glsl"

// The unscented transform with α = 1, β = 2 and κ = 0. `pad` is a variance in square pixels.
Projected unscented_outline(Camera camera, Support support, float pad)
{
  vec3 center = support.seen.center;
  mat3 rows = mat3(support.seen.row_x, support.seen.row_y, support.seen.row_z);
  mat3 arms = sqrt(3.0) * transpose(rows);
  vec2 middle = pixel_of(camera, center);
  vec2 mean = vec2(0.0);
  vec3 squares = vec3(0.0);
  for (int i = 0; i < 6; i++) {
    vec3 arm = i < 2 ? arms[0] : (i < 4 ? arms[1] : arms[2]);
    vec2 offset = pixel_of(camera, (i & 1) == 0 ? center + arm : center - arm) - middle;
    offset.x = nearest_repeat(camera, offset.x, 0.0);
    mean += offset / 6.0;
    squares += offset.xxy * offset.xyy / 6.0;
  }
  vec3 spread = squares + mean.xxy * mean.xyy + vec3(pad, 0.0, pad);
  return outline_of(middle + mean, support.k * spread);
}

// Below 1 for a faint splat, whose seven points lie outside its support.
float point_share(Support support)
{
  return min(sqrt(support.k / 3.0), 1.0);
}

// How far a direction is from where a panorama's lens stretches without bound. `angle` is its
// latitude, or in a fisheye its angle from the axis.
float clearance(Camera camera, float angle)
{
  return camera.lens == LENS_EQUIRECTANGULAR ? cos(angle) : cos(0.5 * angle);
}

// The most pixels for a radian there. An equidistant lens's θ / sin θ is up to π/2 times more.
float stretch(Camera camera, float angle)
{
  float more = camera.lens == LENS_EQUIDISTANT ? 1.0 + 0.06 * angle * angle : 1.0;
  return more * max(camera.focal.x, camera.focal.y) / max(clearance(camera, angle), 1e-4);
}

// For a support within the angle `cap` of its centre's direction.
Projected outline_of_cap(Camera camera, Support support, float angle, float cap)
{
  if (camera.lens == LENS_EQUIRECTANGULAR) {
    vec2 span = angular_span(support, vec3(1.0, 0.0, 0.0), vec3(0.0, 0.0, 1.0));
    vec2 latitudes = clamp(vec2(angle - cap, angle + cap), -0.5 * HALF_TURN, 0.5 * HALF_TURN);
    vec2 middle = vec2(span.x, 0.5 * (latitudes.x + latitudes.y));
    vec2 halves = camera.focal * vec2(span.y, 0.5 * (latitudes.y - latitudes.x));
    vec2 squares = 2.0 * halves * halves;
    return outline_of(camera.center + camera.focal * middle, vec3(squares.x, 0.0, squares.y));
  }
  vec2 middle = pixel_of(camera, support.seen.center);
  float radius = angle + cap < 3.1 ? cap * stretch(camera, angle + cap) : 1e9;
  return outline_round(camera, middle - radius, middle + radius);
}

Projected panorama_outline(Camera camera, Support support)
{
  Seen seen = support.seen;
  float away = length(seen.center);
  float sine = support_radius(support) / away;
  float cap = sine < 1.0 ? angle_of(sine, sqrt(1.0 - sine * sine)) : HALF_TURN;
  float angle = angle_of(seen.center.y, length(seen.center.xz));
  if (camera.lens != LENS_EQUIRECTANGULAR) {
    angle = angle_of(length(seen.center.xy), seen.center.z);
    if (angle - cap > camera.max_angle) {
      return absent_splat();
    }
  }
  float bend = cap / max(clearance(camera, angle), 1e-4);
  if (bend > 0.3 * point_share(support)) {
    return outline_of_cap(camera, support, angle, cap);
  }
  float pixels = stretch(camera, angle) / away;
  Projected outline = unscented_outline(camera, support, support.pad * pixels * pixels);
  outline.deviation = outline.deviation / (1.0 - sine) + bend * outline.deviation.x + 0.1;
  return outline;
}

// An outline near half as wide as a picture that repeats would meet itself: it becomes a band.
Projected within_one_period(Camera camera, Projected outline)
{
  vec2 halves = vec2(length(outline.deviation * outline.direction),
                     length(outline.deviation * outline.direction.yx));
  if (halves.x > 0.3 * camera.period - 16.0) {
    vec2 radii = vec2(2.0 * camera.period, 1.04 * halves.y);
    return outline_of(vec2(0.5 * camera.size.x, outline.center.y),
                      vec3(radii.x * radii.x, 0.0, radii.y * radii.y));
  }
  Projected nearest = outline;
  nearest.center.x = nearest_repeat(camera, outline.center.x, 0.5 * camera.size.x);
  return nearest;
}

Projected find_outline(Camera camera, Support support)
{
  if (is_panorama(camera)) {
    Projected bound = panorama_outline(camera, support);
    if (camera.period > 0.0) {
      return within_one_period(camera, bound);
    }
    return bound;
  }
  if (is_too_near(camera, support, 0.1 * point_share(support))) {
    return exact_outline(camera, support);
  }
  vec3 center = support.seen.center;
  bool orthographic = camera.lens == LENS_ORTHOGRAPHIC;
  float pixels = max(camera.focal.x, camera.focal.y);
  pixels *= orthographic ? 1.0 : length(center) / (center.z * center.z);
  Projected outline = unscented_outline(camera, support, support.pad * pixels * pixels);
  outline.deviation /= orthographic ? 1.0 : 1.0 - sqrt(squared_nearness(support));
  return outline;
}

#include "projections/rays.lib.glsl"
