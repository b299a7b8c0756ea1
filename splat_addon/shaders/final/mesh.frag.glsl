// Writes a mesh's depth, how squarely it faces the camera, and the number of its surface.

void main()
{
  vec3 ray = range.z > 0.0 ? vec3(0.0, 0.0, 1.0) : normalize(view_position);
  float facing = abs(dot(ray, view_normal)) / max(length(view_normal), 1e-20);
  result = vec4(view_position.z, facing, range.w, 1.0);
}
