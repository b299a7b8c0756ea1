// The 3D cursor and the active object's origin. Blender draws them before the splats and with no
// depth, so they are drawn again. `offset` is from the marker, in the interface's pixels.

vec4 cursor_marker(vec2 offset)
{
  float radius = length(offset);
  float ring = clamp(1.25 - abs(radius - 10.0), 0.0, 1.0);
  bool is_red = fract(atan(offset.y, offset.x + 1.0e-6) * 6.0 / 6.2831853) < 0.5;
  float hair = clamp(1.0 - min(abs(offset.x), abs(offset.y)), 0.0, 1.0);
  hair *= step(3.0, radius) * step(radius, 17.0) * (1.0 - ring);
  return ring * vec4(1.0, vec2(is_red ? 0.0 : 1.0), 1.0) + vec4(0.0, 0.0, 0.0, hair);
}

vec4 origin_marker(vec2 offset, vec3 color)
{
  float radius = length(offset);
  return vec4(color * clamp(3.0 - radius, 0.0, 1.0), clamp(4.0 - radius, 0.0, 1.0));
}
