// Runs a chain of functions on a slab of uploaded splats, one to a pixel, for the CPU to read.

#include "spaces.lib.glsl"
#include "staged.lib.glsl"

#pragma write rgba32f tints
#pragma write rgba32f first_axes
#pragma write rgba32f second_axes
#pragma write rgba32f third_axes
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
  first_axes_store(pixel, vec4(splat.axes[0], splat.position.x));
  second_axes_store(pixel, vec4(splat.axes[1], splat.position.y));
  third_axes_store(pixel, vec4(splat.axes[2], splat.position.z));
}
