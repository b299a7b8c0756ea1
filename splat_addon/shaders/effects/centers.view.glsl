// Show each splat as a dot at its centre

uniform float size = 1.5; // [0.1..8] The width of a dot, in pixels
uniform float threshold = 0.05; // [0..1] Splats that are less opaque than this get no dot

Splat modify(Splat splat, Context context)
{
  splat.axes = splat_axes(vec4(0.0, 0.0, 0.0, 1.0), vec3(0.35 * size * context.pixel_size));
  splat.opacity = splat.opacity > threshold ? 1.0 : 0.0;
  return splat;
}
