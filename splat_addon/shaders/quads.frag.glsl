// Shades one splat's quad. The hardware blends it over the splats behind.

#include "limits.lib.glsl"
#include "pixel.lib.glsl"

void main()
{
  ivec2 position = ivec2(gl_FragCoord.xy);
  float depth = v_depth_flags.x;
  float alpha = splat_alpha(v_offset, v_color_opacity.a);
  if (alpha == 0.0 || depth >= depth_limit(position)) {
    discard;
  }
  Pixel pixel = pixel_add(pixel_begin(), alpha, v_color_opacity.rgb, depth, uint(v_depth_flags.y));
  pixel_store(position, pixel, alpha);
}
