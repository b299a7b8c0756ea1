// What the ray methods share: the map by which a pixel's ray finds its closest approach to a splat.
// A method defines find_outline, and then includes this.

#include "projections/support.lib.glsl"

// 2DGS draws no disc thinner than this variance, in square pixels, and dilates none (Huang et al.).
#define LEAST_DISC_VARIANCE 0.5
// Of a splat along the ray, as a share of its distance. It keeps the map finite.
#define LEAST_THICKNESS 1e-4

// Columns: two directions across the ray to the splat, near to right and down, and the ray.
mat3 ray_frame(Camera camera, vec3 center)
{
  bool straight = camera.lens == LENS_ORTHOGRAPHIC || !(dot(center, center) > 1e-30);
  vec3 ray = straight ? vec3(0.0, 0.0, 1.0) : normalize(center);
  vec3 right = normalize(abs(ray.y) < 0.99 ? vec3(ray.z, 0.0, -ray.x) : vec3(ray.y, -ray.x, 0.0));
  return mat3(right, cross(ray, right), ray);
}

Seen flattened(Seen seen, vec3 ray)
{
  vec3 along = row_along(seen, ray);
  Seen result = seen;
  result.row_x -= ray.x * along;
  result.row_y -= ray.y * along;
  result.row_z -= ray.z * along;
  return result;
}

// The splat is the Gaussian with these rows, plus the variance `pad` along each axis, and `across`
// is its covariance in x and y. Returns by how much its middle in z moves with x and y, and its
// standard deviation about that. All are sums of products of minors, so nothing cancels.
vec3 tilt_and_thickness(vec3 x, vec3 y, vec3 z, vec3 pad, Covariance across)
{
  vec3 xy = cross(x, y);
  vec3 yz = cross(y, z);
  vec3 zx = cross(z, x);
  vec2 tilt = vec2(pad.y * dot(x, z) - dot(xy, yz), pad.x * dot(y, z) - dot(xy, zx));
  float volume = dot(xy, z) * dot(xy, z) + pad.x * dot(yz, yz) + pad.y * dot(zx, zx) +
                 pad.x * pad.y * dot(z, z);
  return vec3(tilt / across.determinant, sqrt(volume / across.determinant + pad.z));
}

bool is_clipped(Camera camera, Support support)
{
  vec3 ahead = vec3(0.0, 0.0, 1.0);
  float depth = view_depth(camera, support.seen.center);
  float half_depth = is_panorama(camera) ? support_radius(support) :
                                           sqrt(support.k * shared_variance(support, ahead, ahead));
  return !(depth + half_depth > camera.clip.x && depth - half_depth < camera.clip.y);
}

Projected project_splat(Camera camera, Seen given)
{
  bool orthographic = camera.lens == LENS_ORTHOGRAPHIC;
  mat3 frame = ray_frame(camera, given.center);
  Seen seen = given;
  if (faces_camera()) {
    seen = flattened(given, frame[2]);
  }
  // Lengths are in pixels at the splat from here on, which keeps their sixth powers in range.
  float away = orthographic ? 1.0 : length(seen.center);
  float size = length(seen.row_x) + length(seen.row_y) + length(seen.row_z);
  float pixel = max(away * inversesqrt(camera.focal.x * camera.focal.y), 1e-5 * size + 1e-15);
  vec3 x = row_along(seen, frame[0] / pixel);
  vec3 y = row_along(seen, frame[1] / pixel);
  vec3 z = row_along(seen, frame[2] / pixel);

  Covariance sharp = covariance_of(x, y);
  float blur = seen.blur;
  if ((seen.flags & FLAG_FLAT) != 0u) {
    float minor = sharp.determinant / max(major_variance(sharp), 1e-20);
    blur = max(LEAST_DISC_VARIANCE - minor, LEAST_BLUR);
  }
  vec3 pad = vec3(blur + seen.defocus / (pixel * pixel), blur);
  Covariance across = blurred(sharp, pad.xy);
  float opacity = seen.opacity * dimming(sharp, blurred(sharp, vec2(blur)), across, seen.flags);
  vec3 slope = tilt_and_thickness(x, y, z, pad, across);
  float thickness = max(slope.z * pixel, orthographic ? 0.0 : LEAST_THICKNESS * away);

  float reach = splat_reach(opacity);
  float k = reach * reach / (steepness() * steepness());
  Support support = Support(seen, max(pad.x, pad.y) * pixel * pixel, k, away / thickness);
  if (reach == 0.0 || is_clipped(camera, support)) {
    return absent_splat();
  }
  Projected splat = find_outline(camera, support);
  splat.deviation *= 1.002 / reach;
  splat.opacity = opacity;

  // The Cholesky factor of the inverse of `across`, as rows in view space.
  float gain = TO_BASE_TWO * steepness();
  vec3 u = (across.yy * frame[0] - across.xy * frame[1]) *
           (gain / (pixel * sqrt(across.yy) * sqrt(across.determinant)));
  vec3 v = frame[1] * (gain / (pixel * sqrt(across.yy)));
  vec3 w = frame * vec3(-slope.xy, 1.0);
  splat.depth = gain * away / thickness;
  if (orthographic) {
    // The ray's 1 takes the centre off, and w gives the depth itself.
    u.z = -dot(u.xy, seen.center.xy);
    v.z = -dot(v.xy, seen.center.xy);
    w = vec3(slope.xy, seen.center.z - dot(slope.xy, seen.center.xy));
  }
  else {
    w *= gain / thickness;
  }
  vec2 turn = abs(v.x) > 0.0 ? normalize(vec2(u.x, v.x) / (abs(u.x) + abs(v.x))) : vec2(1.0, 0.0);
  vec3 turned = turn.x * v - turn.y * u;
  splat.map_uv = vec4(turn.x * u + turn.y * v, turned.y);
  splat.map_vw = vec4(turned.z, w);
  return splat;
}
