// Between distance along the view axis and the depth buffer's 0 to 1. `terms` are the lower right
// 2x2 of an OpenGL projection, row by row, which covers perspective and orthographic views alike.

#define NO_LIMIT 3.0e38

float view_depth(float window_depth, vec4 terms)
{
  float ndc = 2.0 * window_depth - 1.0;
  return (terms.y - ndc * terms.w) / (terms.x - ndc * terms.z);
}

float window_depth(float depth, vec4 terms)
{
  return 0.5 + 0.5 * (terms.y - terms.x * depth) / (terms.w - terms.z * depth);
}
