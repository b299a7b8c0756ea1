// Shows the splats' picture over what Blender drew, and keeps selections outlined.
//
// Inside `limits_area` the picture already lacks the splats that are hidden. Elsewhere there are
// only wires, which the depth test lets through where they lie before the splats' mean depth.
// `backdrop.a` fades the picture. Pixels count from the top left, as the picture's do.

#include "viewport/blend.lib.glsl"
#include "viewport/depth.lib.glsl"
#include "viewport/markers.lib.glsl"

// In one vector, so that the push constants fit the 128 bytes that every driver has.
#define pixel_size options.x
#define has_passes (options.y != 0.0)
#define has_outlines (options.z != 0.0)

bool is_inside(ivec2 pixel, ivec4 area)
{
  return all(greaterThanEqual(pixel, area.xy)) && all(lessThan(pixel, area.xy + area.zw));
}

// The mean depth, the mask of selected scans, and alpha.
vec3 splats_at(ivec2 pixel)
{
  vec4 sums = texelFetch(passes, clamp(pixel, ivec2(0), textureSize(passes, 0) - 1), 0);
  return vec3(sums.x / max(sums.w, 1.0e-6), sums.y, sums.w);
}

// How much of a selected scan's outline covers this pixel, and its depth. The outline lies just
// outside the scan, but not on things in front, which would then look selected themselves.
vec2 scan_outline(ivec2 pixel, vec3 own, float limit)
{
  vec2 outline = vec2(0.0, NO_LIMIT);
  float nearest = own.z > 0.5 ? min(limit, own.x) : limit;
  for (int i = 0; i < 9 && own.y < 0.5; i++) {
    vec3 other = splats_at(pixel + int(pixel_size + 0.5) * ivec2(i % 3 - 1, i / 3 - 1));
    if (other.y >= 0.5 && other.x + 0.02 * abs(other.x) < nearest) {
      outline = vec2(min(outline.x + 0.5, 1.0), min(outline.y, other.x));
    }
  }
  return outline;
}

// The outline that Blender drew here for another object, premultiplied, known by its colour.
vec4 kept_outline(ivec2 pixel)
{
  ivec2 inner = pixel - overlays_area.xy;
  int bytes = int(texelFetch(overlays, ivec2(inner.x, overlays_area.w - 1 - inner.y), 0).r);
  vec3 drawn = vec3(bytes & 255, (bytes >> 8) & 255, bytes >> 16) / 255.0;
  // A partly covered pixel is darker, so it is the hue that tells which colour it has, if either.
  vec3 hue = normalize(drawn + 1.0e-6);
  float like_active = dot(hue, normalize(active_color.rgb + 1.0e-6));
  float like_selected = dot(hue, normalize(selected_color.rgb + 1.0e-6));
  vec3 color = like_active > like_selected ? active_color.rgb : selected_color.rgb;
  float cover = step(0.97, max(like_active, like_selected));
  cover *= 1.0 - smoothstep(0.05, 0.5, distance(drawn, color));
  return cover * vec4(from_srgb(color), 1.0);
}

vec4 over(vec4 front, vec4 back)
{
  return front + (1.0 - front.a) * back;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  pixel.y = textureSize(colors, 0).y - 1 - pixel.y;
  vec4 color = texelFetch(colors, pixel, 0) * backdrop.a;
  vec4 light = color.a > 0.0 ? as_light(color, backdrop.rgb) : vec4(0.0);
  bool is_limited = is_inside(pixel, limits_area);
  float depth = NO_LIMIT;

  if (has_passes) {
    vec3 own = splats_at(pixel);
    depth = own.z > 0.0 ? own.x : NO_LIMIT;
    if (has_outlines) {
      float limit = is_limited ? texelFetch(limits, pixel - limits_area.xy, 0).r : NO_LIMIT;
      vec2 outline = scan_outline(pixel, own, limit);
      light = over(outline.x * vec4(from_srgb(active_color.rgb), 1.0), light);
      depth = min(depth, outline.y);
    }
  }
  if (all(equal(light, vec4(0.0)))) {
    discard;
  }
  if (is_inside(pixel, overlays_area)) {
    light = over(kept_outline(pixel) * color.a, light);
  }
  vec4 offsets = (vec4(pixel, pixel) + 0.5 - markers) / pixel_size;
  if (min(length(offsets.xy), length(offsets.zw)) < 18.0) {
    vec4 origin = origin_marker(offsets.zw, from_srgb(active_color.rgb));
    light = over(over(origin, cursor_marker(offsets.xy)) * color.a, light);
  }
  result = light;
  bool is_tested = has_passes && !is_limited;
  gl_FragDepth = is_tested ? clamp(window_depth(depth, depth_terms), 0.0, 1.0) : 0.0;
}
