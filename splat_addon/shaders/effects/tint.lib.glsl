// Gives a splat another hue, and keeps enough of its shading for shapes to be told.

vec3 tinted(vec3 color, vec3 tint)
{
  float luma = clamp(dot(color, vec3(0.2126, 0.7152, 0.0722)), 0.0, 1.0);
  return tint * (0.45 + 0.65 * luma);
}
