// One quad over the whole picture.

vec2 corner(uint quad, vec2 side)
{
  return quad == 0u ? side : vec2(0.0);
}
