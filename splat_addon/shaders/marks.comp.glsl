// Marks the columns and rows of cells that each entry's box reaches, a bit an entry. A tile then
// finds its splats among 32 entries by reading two words.
//
// Cells are counted modulo 16, which tells those of a bin apart. A box that wraps round into
// another cell's mark only costs that tile a closer look.

#include "ballot.lib.glsl"
#include "bins.lib.glsl"

#pragma read uvec4 lists
#pragma read uvec2 entries
#pragma write uint marks

uint wrapped_span(uint first, uint last)
{
  uint span = ((2u << min(last - first, 15u)) - 1u) << (first & 15u);
  return (span | (span >> 16u)) & 0xFFFFu;
}

void main()
{
  uint me = gl_LocalInvocationIndex;
  uvec2 pages = lists_load(SUMMARY).xy;
  for (uint page = pages.x + gl_WorkGroupID.x; page < pages.y; page += gl_NumWorkGroups.x) {
    uint box = entries_load(page * 256u + me).y;
    uvec4 cells = decode_box(box);
    uint answers = wrapped_span(cells.x, cells.z) | (wrapped_span(cells.y, cells.w) << 16u);
    ballot(box == EMPTY_BOX ? 0u : answers);
    marks_store(page * 256u + me, ballot_voters(me >> 3u, me & 7u));
  }
}
