// Runs a chain of functions on a slab of uploaded splats, one to a pixel, for the CPU to read.

#include "spaces.lib.glsl"
#include "staged.lib.glsl"

#pragma write rgba32f tints
// The position, and 1 if the shape has changed. Then the covariance: xx, yy, zz; xy, xz, yz.
#pragma write rgba32f places
#pragma write rgba32f variances
#pragma write rgba32f covariances
// The picture's width, the splats in all slabs, and a channel to brighten first, or -1.
#pragma uniform ivec4 u_bake

#include "functions"

// As in render/baking.py.
#define COLOR_STEP 0.0625

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  Whereabouts at;
  at.index = uint(u_slab_first + min(pixel.y * u_bake.x + pixel.x, u_slab_count - 1));
  at.count = uint(u_bake.y);
  at.head = load_head();
  at.record = load_record(0u, at.head);

  Stored stored = staged_splat(at.index);
  vec3 color = stored.color + COLOR_STEP * vec3(equal(ivec3(u_bake.z), ivec3(0, 1, 2)));
  mat3 axes = splat_axes(stored.rotation, stored.scale);
  Splat splat = Splat(stored.position, axes, color, stored.opacity);
  splat = run_functions(splat, at, SPACE_OBJECT);
  tints_store(pixel, vec4(splat.color, splat.opacity));
  float change = 0.0;
  for (int i = 0; i < 3; i++) {
    change += max(length(splat.axes[i] - axes[i]) - 1e-4 * length(axes[i]), 0.0);
  }
  mat3 c = as_gaussian(splat).covariance;
  places_store(pixel, vec4(splat.position, change == 0.0 ? 0.0 : 1.0));
  variances_store(pixel, vec4(c[0].x, c[1].y, c[2].z, 0.0));
  covariances_store(pixel, vec4(c[0].y, c[0].z, c[1].z, 0.0));
}
