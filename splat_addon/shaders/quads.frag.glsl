// Shades one splat's quad. The hardware blends it over the splats behind.

#include "limits.lib.glsl"
#include "pixel.lib.glsl"

#pragma uniform int u_eye

void main()
{
  ivec2 position = ivec2(gl_FragCoord.xy);
  vec4 nearest = vec4(v_offset, 0.0, v_range_depth_flags.z);
#ifdef RAYS
  Camera camera = load_camera(u_eye);
  vec3 ray = ray_of(camera, vec2(position) + 0.5);
  if (!is_ray(ray)) {
    discard;
  }
  nearest = closest_approach(v_map_uv, v_map_vw, nearest.w, ray, camera);
#endif
  float alpha = splat_alpha(nearest.xyz, v_range_depth_flags.xy);
  if (alpha == 0.0 || nearest.w >= depth_limit(position)) {
    discard;
  }
  Pixel pixel = pixel_add(pixel_begin(), alpha, v_color, nearest.w, uint(v_range_depth_flags.w));
  pixel_store(position, pixel, alpha);
}
