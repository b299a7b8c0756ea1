// Turns a part of Blender's depth buffer into the view depths that hide splats, top row first.
//
// Antialiasing mixes the background into a mesh's outermost pixels, where splats should show
// instead. With `trim` those pixels take the depth of what is behind them, and get covered. Wires
// and other things too thin to have an inside are left alone, or they would vanish.

#include "viewport/depth.lib.glsl"

float depth_at(ivec2 pixel)
{
  return texelFetch(depths, clamp(pixel, ivec2(0), textureSize(depths, 0) - 1), 0).r;
}

float farthest_around(ivec2 pixel)
{
  float farthest = 0.0;
  for (int i = 0; i < 9; i++) {
    farthest = max(farthest, depth_at(pixel + ivec2(i % 3 - 1, i / 3 - 1)));
  }
  return farthest;
}

float without_rim(ivec2 pixel)
{
  float own = depth_at(pixel);
  float nearest = own;
  float farthest = own;
  for (int i = 0; i < 9; i++) {
    float depth = depth_at(pixel + ivec2(i % 3 - 1, i / 3 - 1));
    nearest = min(nearest, depth);
    farthest = max(farthest, depth);
  }
  // Across a plane, this kind of depth falls as much to one side as it rises to the other.
  if (farthest - own <= 2.0 * (own - nearest) + 1.0e-6) {
    return own;
  }
  for (int i = 0; i < 9; i++) {
    if (farthest_around(pixel + ivec2(i % 3 - 1, i / 3 - 1)) < mix(own, farthest, 0.5)) {
      return farthest;
    }
  }
  return own;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  pixel.y = textureSize(depths, 0).y - 1 - pixel.y;
  float depth = trim != 0 ? without_rim(pixel) : depth_at(pixel);
  result = vec4(depth < 1.0 ? view_depth(depth, depth_terms) : NO_LIMIT);
}
