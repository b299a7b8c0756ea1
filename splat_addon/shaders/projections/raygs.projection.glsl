// RayGS: Along each pixel's ray, bounded by its silhouette
//
// After Rota Bulò et al. 2025. The outline is the picture of a disc in view space, which passes
// through the splat's centre and meets every ray that meets the support.

#include "projections/support.lib.glsl"

Projected find_outline(Camera camera, Support support)
{
  if (is_too_near(camera, support, 0.8)) {
    return outline_by_angles(camera, support);
  }
  // The disc's covariance is the splat's, less center·centerᵀ / eye_distance².
  float flatness = camera.lens == LENS_ORTHOGRAPHIC ? 0.0 : 1.0 / support.eye_distance;
  float lost = support.seen.center.z * flatness;
  vec3 ahead = vec3(0.0, 0.0, 1.0);
  float squared_radius = support.k / max(1.0 - support.k * flatness * flatness, 0.3);
  float depth_variance = max(shared_variance(support, ahead, ahead) - lost * lost, 0.0);
  return outline_by_planes(camera, support, squared_radius, depth_variance);
}

#include "projections/rays.lib.glsl"
