// Lays splats over a plain backdrop and undoes the view transform, as scene/final/blend.py does in
// nodes. The result is premultiplied, scene-linear, and bottom row first.

#pragma read image picture
// The backdrop as displayed, then in scene-linear light. It is opaque or clear.
#pragma read constants backdrop
// The inverse view transform, as signed square roots: blue slices side by side, red across each.
#pragma read image table
// Of the table, along each axis; 0 for the Standard view, which needs none.
#pragma uniform int u_steps
#pragma uniform int u_last_row
#pragma write rgba32f result

vec3 to_scene(vec3 color)
{
  if (u_steps == 0) {
    vec3 curve = pow((max(color, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
    return mix(color / 12.92, curve, step(vec3(0.04045), color));
  }
  vec3 place = clamp(color, vec3(0.0), vec3(1.0)) * float(u_steps - 1);
  ivec3 cell = min(ivec3(place), ivec3(u_steps - 2));
  vec3 root = vec3(0.0);
  for (int i = 0; i < 8; i++) {
    ivec3 at = cell + ivec3(i & 1, (i >> 1) & 1, i >> 2);
    vec3 weights = vec3(1.0) - abs(place - vec3(at));
    root += weights.x * weights.y * weights.z * table_load(ivec2(at.z * u_steps + at.x, at.y)).rgb;
  }
  return root * abs(root);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 splats = picture_load(ivec2(pixel.x, u_last_row - pixel.y));
  float clear = max(1.0 - splats.a, 1.0e-4);
  vec4 shown = backdrop_load(0);
  vec4 color = splats + (1.0 - splats.a) * shown;
  vec3 lost = (backdrop_load(1).rgb - to_scene(shown.rgb)) * shown.a * pow(clear, 8.0);
  result_store(pixel, vec4(to_scene(color.rgb / max(color.a, 1.0e-9)) * color.a + lost, color.a));
}
