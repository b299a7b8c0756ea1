// HTGS (Hahlbohm et al. 2025): the outline is where planes through the eye touch the support.

#include "projections/support.lib.glsl"

Projected find_outline(Camera camera, Support support)
{
  if (is_too_near(camera, support, 0.8)) {
    return outline_by_angles(camera, support);
  }
  vec3 ahead = vec3(0.0, 0.0, 1.0);
  return outline_by_planes(camera, support, support.k, shared_variance(support, ahead, ahead));
}

#include "projections/rays.lib.glsl"
