// Sort keys of 16, 24 or 32 bits. Ascending keys run back to front; render/keys.py is the twin.

// Marks what is not drawn. It is above every valid key.
uint invalid_key(int bits)
{
  return 0xFFFFFFFFu >> uint(32 - bits);
}

// From the float's own bits, so that every doubling of distance has as many keys.
uint distance_key(float distance_to_eye, int bits)
{
  uint pattern = floatBitsToUint(distance_to_eye) & 0x7FFFFFFFu;
  if (pattern >= 0x7F800000u) {
    return invalid_key(bits);
  }
  if (bits == 24) {
    pattern >>= 7u;
  }
  if (bits == 16) {
    // 6 exponent bits, for 2^-32 to 2^32, and 10 of the mantissa.
    pattern = uint(clamp(int(pattern >> 13u) - (95 << 10), 0, 0xFFFE));
  }
  return invalid_key(bits) - 1u - pattern;
}

// For orthographic depth, which is signed. `place` runs from -1 at the front of the splats' bounds
// to 1 at the back. Those get three keys in four, and the rest order what modifiers move outside.
uint linear_key(float place, int bits)
{
  float spread = abs(place) < 1.0 ? 0.75 * place : sign(place) - 0.25 / place;
  uint last = invalid_key(min(bits, 24)) - 1u;
  return invalid_key(bits) - 1u - uint(clamp(0.5 + 0.5 * spread, 0.0, 1.0) * float(last));
}
