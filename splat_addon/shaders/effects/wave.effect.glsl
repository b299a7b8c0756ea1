// Send ripples out from the middle of the scan

#include "effects/bulk.lib.glsl"

uniform float height = 0.03; // How far splats swing each way, as a share of the scan's radius
uniform float wavelength = 0.4; // [0.001..] From crest to crest, as a share of the scan's radius
uniform float speed = 0.5; // Crests a second, along the timeline
uniform float phase = 0.0; // [angle] Moves the crests outwards
uniform vec3 direction = vec3(0.0, 0.0, 1.0); // [direction] Along which splats swing, in the world
uniform float time;
uniform vec3 bulk_center;
uniform vec3 bulk_size;

Splat modify(Splat splat, Context context)
{
  float turn = 6.28318531;
  float radius = length(bulk_size);
  vec3 along = own_direction(direction, context.world_from_object);
  vec3 offset = (splat.position - bulk_center) / radius;
  vec3 aside = offset - along * dot(offset, along);
  // Rounded off, or the middle would be a spike.
  float away = length(vec2(length(aside), 0.1 * wavelength));
  float angle = turn * fract(away / wavelength - speed * time) - phase;
  splat.position += along * (height * radius * sin(angle));
  // Shapes lean with the slope, so that surfaces stay closed.
  vec3 slope = aside * (height * cos(angle) * turn / (wavelength * away));
  vec3 rise = slope * splat.axes;
  splat.axes += mat3(along * rise.x, along * rise.y, along * rise.z);
  return splat;
}
