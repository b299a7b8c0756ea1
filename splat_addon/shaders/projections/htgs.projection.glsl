// HTGS: Along each pixel's ray, bounded exactly on the screen
//
// After Hahlbohm et al. 2025. The outline is where planes through the eye touch the support.

#include "projections/support.lib.glsl"

Projected find_outline(Camera camera, Support support)
{
  return exact_outline(camera, support);
}

#include "projections/rays.lib.glsl"
