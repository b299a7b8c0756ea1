// As much of Metal's types and functions as the shaders use, under Blender's names for them.
// Metal is clang's C++ with these vectors, and it is stricter than GLSL: `a == b` is a vector,
// integers do not become floats, and structs have no constructors.

typedef unsigned uint;
template<class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
template<class T> constexpr int width = 1;
template<class T, int N> constexpr int width<Vector<T, N>> = N;

template<class Made, class... Parts> Made made_of(Parts...)
{
  static_assert((width<Parts> + ...) == width<Made> || (width<Parts> + ...) == 1);
  return {};
}

#define ONE(F, name) F name(F);
#define TWO(F, name) F name(F, F);
#define THREE(F, name) F name(F, F, F);
#define ORDERED(T) ONE(T, abs) TWO(T, min) TWO(T, max) THREE(T, clamp)
#define SCALARS(F, I, U) \
  ORDERED(F) ORDERED(I) ORDERED(U) \
  ONE(F, sqrt) ONE(F, inversesqrt) ONE(F, floor) ONE(F, ceil) ONE(F, round) ONE(F, fract) \
  ONE(F, sign) ONE(F, sin) ONE(F, cos) ONE(F, tan) ONE(F, exp) ONE(F, exp2) ONE(F, log2) \
  TWO(F, atan) TWO(F, pow) TWO(F, step) THREE(F, mix) THREE(F, smoothstep) \
  U floatBitsToUint(F); F uintBitsToFloat(U);
#define VECTORS(N) \
  typedef Vector<float, N> vec##N; typedef Vector<int, N> ivec##N; typedef Vector<uint, N> uvec##N; \
  SCALARS(vec##N, ivec##N, uvec##N) ONE(vec##N, normalize) \
  float dot(vec##N, vec##N); float length(vec##N); float distance(vec##N, vec##N); \
  vec##N mix(vec##N, vec##N, float); vec##N mix(vec##N, vec##N, ivec##N); \
  bool all(ivec##N); bool any(ivec##N);
SCALARS(float, int, uint) VECTORS(2) VECTORS(3) VECTORS(4) TWO(vec3, cross)

uint packHalf2x16(vec2); uint packSnorm2x16(vec2); uint packSnorm4x8(vec4);
vec2 unpackHalf2x16(uint); vec2 unpackSnorm2x16(uint); vec4 unpackSnorm4x8(uint);

template<class Column> struct Matrix {
  Column &operator[](int) const;
  void operator*=(float), operator+=(Matrix);
  friend Column operator*(Matrix, Column), operator*(Column, Matrix);
  friend Matrix operator*(Matrix, Matrix), operator*(Matrix, float), operator*(float, Matrix);
  friend Matrix operator+(Matrix, Matrix), operator-(Matrix, Matrix), transpose(Matrix);
  friend float determinant(Matrix);
};
typedef Matrix<vec3> mat3;
typedef Matrix<vec4> mat4;
struct mat3x4 { mat3x4(vec4, vec4, vec4); friend vec3 operator*(vec4, mat3x4); };
mat3 new_mat3(float), new_mat3(vec3, vec3, vec3), new_mat3(mat4);
mat4 new_mat4(float), new_mat4(vec4, vec4, vec4, vec4);

struct Sampler {};
vec4 texelFetch(Sampler, ivec2, int);
ivec2 textureSize(Sampler, int);
vec4 gl_FragCoord, gl_Position;
float gl_FragDepth;

#define discard
#define mat3(...) new_mat3(__VA_ARGS__)
#define mat4(...) new_mat4(__VA_ARGS__)
#define lessThan(a, b) ((a) < (b))
#define lessThanEqual(a, b) ((a) <= (b))
#define greaterThan(a, b) ((a) > (b))
#define greaterThanEqual(a, b) ((a) >= (b))
#define equal(a, b) ((a) == (b))
