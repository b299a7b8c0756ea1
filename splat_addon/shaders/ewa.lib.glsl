// EWA projection (Zwicker et al. 2001), as the 3D Gaussian Splatting trainer does it.

#include "camera.lib.glsl"
#include "projected.lib.glsl"

// The variance, in square pixels, that the trainer adds to every splat.
#define DILATION 0.3

// A 2D covariance. Its determinant is carried along, since xx·yy − xy² cancels for thin splats.
struct Covariance {
  float xx;
  float xy;
  float yy;
  float determinant;
};

Covariance blurred(Covariance c, vec2 variance)
{
  Covariance result = c;
  result.determinant += variance.x * c.yy + variance.y * c.xx + variance.x * variance.y;
  result.xx += variance.x;
  result.yy += variance.y;
  return result;
}

// The columns are the splat's axes, each one standard deviation long.
mat3 splat_axes(vec4 q, vec3 scale)
{
  vec3 a = vec3(0.5 - q.y * q.y - q.z * q.z, q.x * q.y + q.w * q.z, q.x * q.z - q.w * q.y);
  vec3 b = vec3(q.x * q.y - q.w * q.z, 0.5 - q.x * q.x - q.z * q.z, q.y * q.z + q.w * q.x);
  vec3 c = vec3(q.x * q.z + q.w * q.y, q.y * q.z - q.w * q.x, 0.5 - q.x * q.x - q.y * q.y);
  return mat3(a * (2.0 * scale.x), b * (2.0 * scale.y), c * (2.0 * scale.z));
}

// `in_view` is the centre in view space; `linear` takes the splat's `axes` into the world.
Projected project_ewa(
    Camera camera, vec3 in_view, mat3 linear, mat3 axes, float opacity, bool antialiased)
{
  float shrink = camera.orthographic ? 1.0 : 1.0 / in_view.z;
  vec2 planar = in_view.xy * shrink;
  vec2 tangent = camera.orthographic ?
                     vec2(0.0) :
                     clamp(planar, camera.tangent_limits.xy, camera.tangent_limits.zw);
  vec2 gain = camera.focal * shrink;
  vec3 row_x = ((gain.x * (camera.axes[0] - tangent.x * camera.axes[2])) * linear) * axes;
  vec3 row_y = ((gain.y * (camera.axes[1] - tangent.y * camera.axes[2])) * linear) * axes;
  vec3 minors = cross(row_x, row_y);

  Covariance sharp;
  sharp.xx = dot(row_x, row_x);
  sharp.xy = dot(row_x, row_y);
  sharp.yy = dot(row_y, row_y);
  sharp.determinant = dot(minors, minors);
  Covariance dilated = blurred(sharp, vec2(DILATION));

  // A disc of radius r has the variance r²/4.
  vec2 blur = gain * camera.defocus * (in_view.z - camera.focus) / camera.focus;
  Covariance c = blurred(dilated, 0.25 * blur * blur);

  float gap = 0.5 * (c.xx - c.yy);
  float spread = length(vec2(gap, c.xy));
  float major = 0.5 * (c.xx + c.yy) + spread;
  vec2 along = gap >= 0.0 ? vec2(gap + spread + 1e-9, c.xy) : vec2(c.xy, spread - gap + 1e-9);

  Projected projected;
  projected.center = camera.focal * planar + camera.center;
  projected.direction = normalize(along);
  projected.deviation = sqrt(vec2(major, c.determinant / major));
  // Blur keeps a splat's integral. The dilation does so only in Mip-Splatting (Yu et al. 2024).
  projected.opacity = opacity *
                      sqrt((antialiased ? sharp.determinant : dilated.determinant) / c.determinant);
  projected.depth = in_view.z;
  return projected;
}
