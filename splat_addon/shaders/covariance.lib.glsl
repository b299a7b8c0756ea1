// A 2D covariance. Its determinant is carried along, since xx·yy − xy² cancels for thin splats.

#include "projected.lib.glsl"

struct Covariance {
  float xx;
  float xy;
  float yy;
  float determinant;
};

// Of two coordinates that depend on a unit Gaussian by these rows.
Covariance covariance_of(vec3 row_x, vec3 row_y)
{
  vec3 minors = cross(row_x, row_y);
  return Covariance(dot(row_x, row_x), dot(row_x, row_y), dot(row_y, row_y), dot(minors, minors));
}

// Where only the entries are known, the determinant is rounded up.
Covariance covariance_with(vec3 xx_xy_yy)
{
  float diagonal = xx_xy_yy.x * xx_xy_yy.z;
  float rest = max(diagonal - xx_xy_yy.y * xx_xy_yy.y, 0.0) + 1e-6 * diagonal;
  return Covariance(xx_xy_yy.x, xx_xy_yy.y, xx_xy_yy.z, rest);
}

Covariance blurred(Covariance c, vec2 variance)
{
  Covariance result = c;
  result.determinant += variance.x * c.yy + variance.y * c.xx + variance.x * variance.y;
  result.xx += variance.x;
  result.yy += variance.y;
  return result;
}

float major_variance(Covariance c)
{
  return 0.5 * (c.xx + c.yy) + length(vec2(0.5 * (c.xx - c.yy), c.xy));
}

// A splat with this centre and shape, and nothing else yet.
Projected ellipse(vec2 center, Covariance c)
{
  float gap = 0.5 * (c.xx - c.yy);
  float spread = length(vec2(gap, c.xy));
  float major = major_variance(c);
  vec2 along = gap >= 0.0 ? vec2(gap + spread + 1e-9, c.xy) : vec2(c.xy, spread - gap + 1e-9);

  Projected splat = absent_splat();
  splat.center = center;
  splat.direction = normalize(along);
  splat.deviation = sqrt(vec2(major, c.determinant / major));
  return splat;
}

// Defocus keeps a splat's integral. The dilation does so only in Mip-Splatting (Yu et al. 2024).
float dimming(Covariance sharp, Covariance dilated, Covariance defocused, uint flags)
{
  float kept = (flags & FLAG_ANTIALIASED) != 0u ? sharp.determinant : dilated.determinant;
  return sqrt(kept / defocused.determinant);
}
