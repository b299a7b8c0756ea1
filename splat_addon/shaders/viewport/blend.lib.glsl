// Lays a display-encoded picture over a framebuffer that blends in linear light.

vec3 to_light(vec3 encoded)
{
  return pow(max(encoded, vec3(0.0)), vec3(GAMMA));
}

vec3 from_srgb(vec3 color)
{
  return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}

// The scan was trained to give color.rgb + (1 - color.a) * behind, in display values. The hardware
// gives a straight line in light instead, and we cannot see what is behind. This is the line that
// is exact over the backdrop, and over one grey well away from it.
vec4 as_light(vec4 color, vec3 behind)
{
  float through = 1.0 - color.a;
  float own = dot(color.rgb, vec3(1.0 / 3.0));
  float grey = dot(behind, vec3(1.0 / 3.0));
  vec2 greys = vec2(grey, grey < 0.5 ? grey + 0.5 : grey - 0.5);
  vec2 before = to_light(vec3(greys, 0.0)).xy;
  vec2 after = to_light(vec3(own + through * greys, 0.0)).xy;

  vec3 wanted = to_light(color.rgb + through * behind);
  vec3 backdrop_light = to_light(behind);
  // The framebuffer takes no negative light, and no alpha below 0.
  vec3 most = (wanted + 1.0e-9) / (backdrop_light + 1.0e-12);
  float slope = (after.y - after.x) / (before.y - before.x);
  slope = clamp(slope, 0.0, min(1.0, min(most.x, min(most.y, most.z))));
  return vec4(max(wanted - slope * backdrop_light, vec3(0.0)), 1.0 - slope);
}
