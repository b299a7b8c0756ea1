// Shares out the few bins that hold most of the splats, as when a scan is seen from far away.
//
// One workgroup would walk such a list alone while the rest of the GPU idled. So it is cut into
// segments, which are blended side by side into partial tiles, and those are then laid over each
// other. That costs early termination, so ordinary bins are left whole.

#include "prefix.lib.glsl"

// A bin is cut if it has over one part in this many of all entries.
#define HEAVY_PARTS 32u
// In pages of 256 entries.
#define LONGEST_WHOLE_LIST 64u
#define SHORTEST_SEGMENT 8u

// There is room for this many segments: 0, or more than HEAVY_PARTS.
#pragma uniform int u_segments

// For this thread's bin: its first segment, and how many it has. Then the entries in a segment,
// and the number of all segments. Every thread must call this.
uvec4 plan_segments(uint pages, uint all_pages)
{
  // Each heavy bin's last segment may be a short one.
  uint whole = uint(max(u_segments - int(HEAVY_PARTS), 1));
  uint span = max((all_pages + whole - 1u) / whole, SHORTEST_SEGMENT);
  bool heavy = u_segments > 0 && pages > max(all_pages / HEAVY_PARTS, LONGEST_WHOLE_LIST);
  uint count = heavy ? (pages + span - 1u) / span : 0u;
  uvec2 sums = prefix_sum(count);
  return uvec4(sums.x, count, span * 256u, sums.y);
}
