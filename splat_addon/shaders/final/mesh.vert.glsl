// Places a mesh under the splats' camera, with the picture's top row first.

void main()
{
  view_position = (view_from_object * vec4(position, 1.0)).xyz;
  view_normal = mat3(view_from_object) * normal;
  float near = range.x, far = range.y, z = view_position.z;
  bool orthographic = range.z > 0.0;
  float w = orthographic ? 1.0 : z;
  float depth = orthographic ? 2.0 * z - far - near : (far + near) * z - 2.0 * far * near;
  gl_Position = vec4(lens.xy * view_position.xy + lens.zw * w, depth / (far - near), w);
}
