// Break the scan up, patch by patch, into embers that drift away

#include "effects/bulk.lib.glsl"

uniform float progress = 0.5; // [0..1] At 0 the scan is whole, and at 1 it is gone
uniform float patches = 3.0; // [0..] How many patches lie between the middle and the rim
uniform float drift = 0.3; // [0..] How far embers fly, as a share of the scan's radius
uniform vec3 direction = vec3(0.0, 0.0, 1.0); // [direction] Where embers fly, in the world
uniform vec3 glow = vec3(1.0, 0.45, 0.1); // [color] Added to the embers. Black for none
uniform vec3 bulk_center;
uniform vec3 bulk_size;

Splat modify(Splat splat, Context context)
{
  float flight = 0.3; // the share of the progress for which one splat is an ember
  float radius = length(bulk_size);
  vec3 chance = random3(context.index);
  float noise = smooth_noise((splat.position - bulk_center) * (patches / radius));
  float start = (1.0 - flight) * mix(smoothstep(0.15, 0.85, noise), chance.x, 0.1);
  float age = clamp((progress - start) / flight, 0.0, 1.0);
  vec3 heading = own_direction(direction, context.world_from_object) + random3(~context.index) - 0.5;
  splat.position += heading * (drift * radius * age * age);
  splat.axes *= (1.0 - age) * (1.0 - age);
  splat.opacity *= 1.0 - smoothstep(0.4, 1.0, age);
  splat.color += glow * smoothstep(0.0, 0.5, age);
  return splat;
}
