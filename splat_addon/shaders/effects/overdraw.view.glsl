// Show how many splats lie on each pixel, from red through yellow to white

uniform float strength = 0.02; // [0.005..0.5] How much one splat adds

Splat modify(Splat splat, Context context)
{
  // Each channel fills at its own rate, as the splats add up towards opaque.
  splat.color = vec3(4.0, 1.6, 1.0);
  splat.opacity = splat.opacity > 1.0 / 255.0 ? strength : 0.0;
  return splat;
}
