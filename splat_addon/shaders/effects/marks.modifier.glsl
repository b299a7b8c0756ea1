// Tints some of a scan's splats.

#include "effects/tint.lib.glsl"

// A bit for each splat, 16 to a number, which a float holds exactly.
uniform float marks[];
uniform vec3 tint;

Splat modify(Splat splat, Context context)
{
  uint bits = uint(marks_load(context.index >> 4u));
  if (((bits >> (context.index & 15u)) & 1u) != 0u) {
    splat.color = tinted(splat.color, tint);
  }
  return splat;
}
