// Applies the colour matrix and the size of cloud/grade.py.

uniform mat4 color_matrix;
uniform float size = 1.0;

Splat modify(Splat splat, Context context)
{
  splat.color = (color_matrix * vec4(splat.color, 1.0)).rgb;
  splat.axes *= size;
  return splat;
}
