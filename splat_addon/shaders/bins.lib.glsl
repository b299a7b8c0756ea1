// The screen as 16 × 16 bins. Each has a list of entries, front to back: a slot and its box.
//
// `lists` has a row for each bin: the start and the length of its list, its first segment, and how
// many it has. One more row sums up: the first page of 256 entries that is in use, the end of
// those, the entries in a segment, and the number of all segments.

#include "box.lib.glsl"

#define SUMMARY 256u

// Bins for each cell, with 16 bits of fraction.
#pragma uniform ivec2 u_bins_per_cell

uvec2 bin_of(uvec2 cell)
{
  return (cell * uvec2(u_bins_per_cell)) >> uvec2(16u);
}

uvec2 first_cell(uvec2 bin)
{
  return (bin * 65536u + uvec2(u_bins_per_cell) - 1u) / uvec2(u_bins_per_cell);
}

// For a ballot: the columns and the rows of bins that the box reaches.
uint bin_answers(uint box)
{
  uvec4 cells = decode_box(box);
  uvec2 spans = (uvec2(2u) << bin_of(cells.zw)) - (uvec2(1u) << bin_of(cells.xy));
  return box == EMPTY_BOX ? 0u : spans.x | (spans.y << 16u);
}
