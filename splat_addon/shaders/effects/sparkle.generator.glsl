// Specks that twinkle and drift within the object's box

#include "effects/bulk.lib.glsl"

uniform vec3 color = vec3(1.0, 0.85, 0.5); // [color] The colour of the specks
uniform float variety = 0.15; // [0..1] How much the specks differ in colour
uniform float size = 0.008; // [0..] The radius of the largest, as a share of the box's half side
uniform float twinkle = 0.7; // [0..] Flashes a second, along the timeline
uniform float speed = 0.05; // How much of the box the specks cross in a second
uniform vec3 direction = vec3(0.0, 0.0, 1.0); // [direction] Where they drift, in the world
uniform int seed = 0; // [0..] Picks another set of specks
uniform float time;
uniform vec3 bulk_center;
uniform vec3 bulk_size;

Splat generate(Context context)
{
  uint first = 3u * context.index + uint(seed) * 2654435761u;
  vec3 chance = random3(first + 1u);
  vec3 velocity = own_direction(direction, context.world_from_object) * speed * (0.5 + chance.x);
  vec3 place = 2.0 * fract(random3(first) + velocity * time) - 1.0;
  float flash = 0.5 + 0.5 * sin(6.28318531 * fract(chance.y + twinkle * time * (0.5 + chance.z)));
  // They fade at the sides, where they leave and come back.
  vec3 inside = 1.0 - smoothstep(0.85, 1.0, abs(place));
  float radius = size * length(bulk_size) / sqrt(3.0) * mix(0.3, 1.0, chance.z * flash);

  Splat splat;
  splat.position = bulk_center + place * bulk_size;
  // Round in the world, however the box is stretched.
  mat3 linear = linear_part(context.world_from_object);
  splat.axes = transpose(cofactors(linear)) * (radius * pow(abs(determinant(linear)), -2.0 / 3.0));
  splat.color = color + variety * (2.0 * random3(first + 2u) - 1.0);
  splat.opacity = flash * flash * inside.x * inside.y * inside.z;
  return splat;
}
