// A splat as the GPU keeps it: 32 bytes, and 16 more for each degree of spherical harmonics.
//
//   head  position (3 floats); red, green (halves)
//   tail  blue, opacity (halves); log2 of 3 scales, stereographic rotation (snorm16)
//   sh[p] red, green, blue of coefficients 4p+1 to 4p+4; then channel p of coefficients 13 to 15,
//         and log2 of the scale that all of this splat's coefficients share (snorm8)

#define LOG_SCALE_RANGE 40.0
#define LOG_SH_RANGE 16.0
#define LARGEST_HALF 65504.0
// A scale of 0, which is what makes a splat flat, is kept as less than this.
#define FLAT_SCALE 1e-12

struct Stored {
  vec3 position;
  vec3 scale;
  vec4 rotation; // xyzw
  vec3 color;    // display-encoded, without the view-dependent part
  float opacity;
};

uvec4 encode_head(Stored splat)
{
  vec2 color = clamp(splat.color.rg, -LARGEST_HALF, LARGEST_HALF);
  return uvec4(floatBitsToUint(splat.position), packHalf2x16(color));
}

uvec4 encode_tail(Stored splat)
{
  vec3 scale = log2(max(abs(splat.scale), vec3(1e-20))) / LOG_SCALE_RANGE;
  vec4 unit = splat.rotation * (splat.rotation.w < 0.0 ? -1.0 : 1.0);
  vec3 turn = unit.xyz / (1.0 + unit.w);
  float blue = clamp(splat.color.b, -LARGEST_HALF, LARGEST_HALF);
  return uvec4(packHalf2x16(vec2(blue, splat.opacity)),
               packSnorm2x16(scale.xy),
               packSnorm2x16(vec2(scale.z, turn.x)),
               packSnorm2x16(turn.yz));
}

Stored decode_stored(uvec4 head, uvec4 tail)
{
  vec2 blue_opacity = unpackHalf2x16(tail.x);
  vec2 middle = unpackSnorm2x16(tail.z);
  vec3 turn = vec3(middle.y, unpackSnorm2x16(tail.w));
  float square = dot(turn, turn);
  Stored splat;
  splat.position = uintBitsToFloat(head.xyz);
  splat.scale = exp2(vec3(unpackSnorm2x16(tail.y), middle.x) * LOG_SCALE_RANGE);
  splat.rotation = vec4(2.0 * turn, 1.0 - square) / (1.0 + square);
  splat.color = vec3(unpackHalf2x16(head.w), blue_opacity.x);
  splat.opacity = blue_opacity.y;
  return splat;
}

// The least snorm8 value whose scale is no smaller than `largest`.
float encode_sh_scale(float largest)
{
  return clamp(ceil(log2(max(largest, 1e-20)) / LOG_SH_RANGE * 127.0) / 127.0, -1.0, 1.0);
}

float decode_sh_scale(float code)
{
  return exp2(code * LOG_SH_RANGE);
}
