// Hides the splats outside a viewport's clipping region.

uniform vec4 first;
uniform vec4 second;
uniform vec4 third;
uniform vec4 fourth;

Splat modify(Splat splat, Context context)
{
  vec4 sides = vec4(splat.position, 1.0) * mat4(first, second, third, fourth);
  splat.opacity *= all(greaterThan(sides, vec4(0.0))) ? 1.0 : 0.0;
  return splat;
}
