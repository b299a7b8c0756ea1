// Turns a picture bottom row first, as Blender wants it. With `u_finish`, it also goes over a plain
// backdrop, which is linear and either opaque or clear, and comes out as premultiplied linear light.

#pragma read image picture
#pragma read constants backdrop
#pragma uniform int u_last_row
#pragma uniform int u_finish
#pragma write rgba32f developed

vec3 encode(vec3 light)
{
  vec3 curve = 1.055 * pow(max(light, vec3(0.0)), vec3(1.0 / 2.4)) - 0.055;
  return mix(12.92 * light, curve, step(vec3(0.0031308), light));
}

vec3 decode(vec3 color)
{
  vec3 curve = pow((max(color, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
  return mix(color / 12.92, curve, step(vec3(0.04045), color));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 color = picture_load(ivec2(pixel.x, u_last_row - pixel.y));
  if (u_finish != 0) {
    vec4 behind = backdrop_load(0);
    color += (1.0 - color.a) * vec4(encode(behind.rgb), behind.a);
    color = vec4(decode(color.rgb / max(color.a, 1.0e-9)) * color.a, color.a);
  }
  developed_store(pixel, color);
}
