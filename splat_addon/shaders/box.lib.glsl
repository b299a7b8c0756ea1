// The cells of the screen that a splat may touch, in one word. A cell is one tile, or several where
// the picture is over 256 tiles across. The bytes are: left, top, 255 − right, 255 − bottom.

#define EMPTY_BOX 0xFFFFFFFFu

uint encode_box(uvec2 low, uvec2 high)
{
  return low.x | (low.y << 8u) | ((255u - high.x) << 16u) | ((255u - high.y) << 24u);
}

// Left, top, right, bottom.
uvec4 decode_box(uint box)
{
  return uvec4(box, box >> 8u, ~box >> 16u, ~box >> 24u) & uvec4(255u);
}

// True if no byte of `outer` is above that of `inner`. A guard bit catches each borrow.
bool box_contains(uint outer, uint inner)
{
  uint even = ((inner & 0x00FF00FFu) | 0x01000100u) - (outer & 0x00FF00FFu);
  uint odd = (((inner >> 8u) & 0x00FF00FFu) | 0x01000100u) - ((outer >> 8u) & 0x00FF00FFu);
  return (even & odd & 0x01000100u) == 0x01000100u;
}
