// The cells of the screen that a splat may touch: left, top, right and bottom, a byte each. A cell
// is one tile, or several where the picture is over 256 tiles across.

#define EMPTY_BOX 0x0000FFFFu

uint encode_box(uvec2 low, uvec2 high)
{
  return low.x | (low.y << 8u) | (high.x << 16u) | (high.y << 24u);
}

uvec4 decode_box(uint box)
{
  return uvec4(box, box >> 8u, box >> 16u, box >> 24u) & uvec4(255u);
}

// The least box round both.
uint joined_boxes(uint first, uint second)
{
  uvec4 a = decode_box(first);
  uvec4 b = decode_box(second);
  return encode_box(min(a.xy, b.xy), max(a.zw, b.zw));
}
