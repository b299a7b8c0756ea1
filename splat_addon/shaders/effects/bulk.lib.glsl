// Lets effects measure in the size of a scan's bulk, so that their defaults suit any scan.

mat3 linear_part(mat4 matrix)
{
  return mat3(matrix[0].xyz, matrix[1].xyz, matrix[2].xyz);
}

// The unit vector, in the object's space, along which a point gains most on a world's direction.
vec3 own_direction(vec3 direction, mat4 world_from_object)
{
  vec3 own = direction * linear_part(world_from_object);
  return own / max(length(own), 1e-30);
}

// Smooth noise from 0 to 1, with features about one unit apart.
float smooth_noise(vec3 point)
{
  vec3 cell = floor(point);
  vec3 blend = smoothstep(0.0, 1.0, point - cell);
  float sum = 0.0;
  for (int corner = 0; corner < 8; corner++) {
    ivec3 side = ivec3(corner & 1, (corner >> 1) & 1, corner >> 2);
    uvec3 at = uvec3(ivec3(cell) + side) * uvec3(73856093u, 19349663u, 83492791u);
    vec3 weights = mix(1.0 - blend, blend, vec3(side));
    sum += random3(at.x ^ at.y ^ at.z).x * weights.x * weights.y * weights.z;
  }
  return sum;
}
