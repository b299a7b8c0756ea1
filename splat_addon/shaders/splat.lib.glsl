// A splat as generators and modifiers see it, and what they may call; docs/python.md describes it.

struct Splat {
  vec3 position;
  mat3 axes;  // columns, each one standard deviation long
  vec3 color; // display-encoded
  float opacity;
};

struct Gaussian {
  vec3 position;
  mat3 covariance;
  vec3 color;
  float opacity;
};

struct Context {
  uint index;
  uint count;
  vec3 view_origin;
  vec3 view_direction;
  float pixel_size;
  mat4 world_from_object;
  mat4 view_from_world;
};

// `q` is a unit quaternion, xyzw.
mat3 splat_axes(vec4 q, vec3 scale)
{
  vec3 a = vec3(0.5 - q.y * q.y - q.z * q.z, q.x * q.y + q.w * q.z, q.x * q.z - q.w * q.y);
  vec3 b = vec3(q.x * q.y - q.w * q.z, 0.5 - q.x * q.x - q.z * q.z, q.y * q.z + q.w * q.x);
  vec3 c = vec3(q.x * q.z + q.w * q.y, q.y * q.z - q.w * q.x, 0.5 - q.x * q.x - q.y * q.y);
  return mat3(a * (2.0 * scale.x), b * (2.0 * scale.y), c * (2.0 * scale.z));
}

// The inverse times the determinant, transposed.
mat3 cofactors(mat3 m)
{
  return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

// Normalises a vector of any size. One of no length stays so.
vec3 unit_vector(vec3 vector)
{
  vec3 scaled = vector / max(max(abs(vector.x), abs(vector.y)), max(abs(vector.z), 1e-37));
  return scaled / max(length(scaled), 1.0);
}

// Of the plane of its two longest axes. Either side may come out.
vec3 splat_normal(Splat splat)
{
  mat3 faces = cofactors(splat.axes);
  vec3 areas = vec3(length(faces[0]), length(faces[1]), length(faces[2]));
  vec3 larger = areas.x > areas.y ? faces[0] : faces[1];
  return unit_vector(max(areas.x, areas.y) > areas.z ? larger : faces[2]);
}

// Three numbers from 0 to 1: the pcg3d hash (Jarzynski and Olano 2020).
vec3 random3(uint seed)
{
  uvec3 v = uvec3(seed, seed ^ 0x9E3779B9u, seed + 0x85EBCA6Bu) * 1664525u + 1013904223u;
  for (int turn = 0; turn < 2; turn++) {
    v.x += v.y * v.z;
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    v ^= v >> uvec3(16u);
  }
  return vec3(v >> uvec3(8u)) / 16777216.0;
}

Gaussian as_gaussian(Splat splat)
{
  return Gaussian(splat.position, splat.axes * transpose(splat.axes), splat.color, splat.opacity);
}

// By the Cholesky factor, which is one of the many sets of axes with that covariance.
Splat as_splat(Gaussian splat)
{
  mat3 c = splat.covariance;
  float least = 1e-7 * (c[0].x + c[1].y + c[2].z) + 1e-36;
  vec3 first = c[0] * inversesqrt(max(c[0].x, least));
  vec3 rest = vec3(0.0, c[1].yz - first.y * first.yz);
  vec3 second = rest * inversesqrt(max(rest.y, least));
  float third = sqrt(max(c[2].z - first.z * first.z - second.z * second.z, 0.0));
  mat3 axes = mat3(first, second, vec3(0.0, 0.0, third));
  return Splat(splat.position, axes, splat.color, splat.opacity);
}
