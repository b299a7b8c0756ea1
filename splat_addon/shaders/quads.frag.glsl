// Shades one splat's quad. The hardware blends it over the splats behind.

#include "limits.lib.glsl"
#include "projected.lib.glsl"

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float alpha = splat_alpha(v_offset, v_color_opacity.a);
  if (alpha < LEAST_ALPHA || v_depth_flags.x >= depth_limit(pixel)) {
    discard;
  }
  pixel_begin();
  pixel_add(alpha, v_color_opacity.rgb, v_depth_flags.x, uint(v_depth_flags.y));
  pixel_store(pixel);
}
