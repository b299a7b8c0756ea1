// EWA: As a flat ellipse, as most scans were trained. The fastest
//
// After Zwicker et al. 2001, as the 3D Gaussian Splatting trainer does it.

#include "covariance.lib.glsl"
#include "seen.lib.glsl"

Projected project_splat(Camera camera, Seen seen)
{
  float depth = seen.center.z;
  if (!(depth > camera.clip.x && depth < camera.clip.y)) {
    return absent_splat();
  }
  bool orthographic = camera.lens == LENS_ORTHOGRAPHIC;
  float shrink = orthographic ? 1.0 : 1.0 / depth;
  vec2 planar = seen.center.xy * shrink;
  vec2 tangent = orthographic ? vec2(0.0) :
                                clamp(planar, camera.tangent_limits.xy, camera.tangent_limits.zw);
  vec2 gain = camera.focal * shrink;
  Covariance sharp = covariance_of(gain.x * (seen.row_x - tangent.x * seen.row_z),
                                   gain.y * (seen.row_y - tangent.y * seen.row_z));
  Covariance dilated = blurred(sharp, vec2(seen.blur));
  Covariance c = blurred(dilated, gain * gain * seen.defocus);

  Projected splat = ellipse(camera.focal * planar + camera.center, c);
  splat.deviation /= steepness();
  splat.opacity = seen.opacity * dimming(sharp, dilated, c, seen.flags);
  splat.depth = depth;
  return splat;
}
