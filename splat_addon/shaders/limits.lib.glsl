// The depth, for each pixel, from which splats are hidden.

#pragma read image limits
// Left, top, right and bottom of the part of the picture that `limits` covers.
#pragma uniform ivec4 u_limited

float depth_limit(ivec2 pixel)
{
  if (all(greaterThanEqual(pixel, u_limited.xy)) && all(lessThan(pixel, u_limited.zw))) {
    return limits_load(pixel - u_limited.xy).r;
  }
  return 3e38;
}
