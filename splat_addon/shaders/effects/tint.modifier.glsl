// Tints a whole scan.

#include "effects/tint.lib.glsl"

uniform vec3 tint;

Splat modify(Splat splat, Context context)
{
  splat.color = tinted(splat.color, tint);
  return splat;
}
