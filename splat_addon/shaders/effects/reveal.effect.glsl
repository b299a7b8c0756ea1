// Grow the scan behind a glowing front, which sweeps along a direction or out from the middle

#include "effects/bulk.lib.glsl"

uniform float progress = 0.5; // [0..1] At 0 nothing shows, and at 1 all of the scan
uniform vec3 direction = vec3(0.0, 0.0, 1.0); // [direction] Where the front moves, in the world
uniform float radial = 0.0; // [0..1] Turns the front from a plane into a ball round the middle
uniform float width = 0.1; // [0.001..1] How deep the front is, as a share of the whole way
uniform vec3 glow = vec3(0.3, 0.7, 1.0); // [color] Added to the splats in the front. Black for none
uniform vec3 bulk_center;
uniform vec3 bulk_size;

Splat modify(Splat splat, Context context)
{
  vec3 offset = splat.position - bulk_center;
  vec3 along = own_direction(direction, context.world_from_object);
  float plane = 0.5 + 0.5 * dot(offset, along) / max(dot(bulk_size, abs(along)), 1e-30);
  float way = mix(plane, length(offset) / length(bulk_size), radial);
  // The bulk takes most of the time. What lies beyond it, however far, is swept in the rest.
  float beyond = way - clamp(way, 0.0, 1.0);
  way = 0.05 + 0.9 * (way - beyond) + 0.05 * beyond / (abs(beyond) + 0.25);
  float grown = smoothstep(0.0, 1.0, (progress * (1.0 + width) - way) / width);
  splat.axes *= grown;
  splat.opacity *= min(4.0 * grown, 1.0);
  splat.color += glow * (1.0 - grown * grown);
  return splat;
}
