// The camera, as render/projection.py lays it out. View space is x right, y down, z forward.

#pragma read constants camera_rows

struct Camera {
  mat3 axes; // columns: right, down and forward in the world
  vec3 eye;
  vec2 focal;
  vec2 center;
  vec4 tangent_limits;
  vec2 size;
  vec2 clip;
  vec2 defocus;
  float focus;
  bool orthographic;
  vec2 key_range; // of orthographic depth: its start, and one over its length
  vec2 cell_size;
};

Camera load_camera()
{
  Camera camera;
  camera.axes = mat3(camera_rows_load(0).xyz, camera_rows_load(1).xyz, camera_rows_load(2).xyz);
  camera.eye = vec3(camera_rows_load(0).w, camera_rows_load(1).w, camera_rows_load(2).w);
  camera.focal = camera_rows_load(3).xy;
  camera.center = camera_rows_load(3).zw;
  camera.tangent_limits = camera_rows_load(4);
  camera.size = camera_rows_load(5).xy;
  camera.clip = camera_rows_load(5).zw;
  camera.defocus = camera_rows_load(6).xy;
  camera.focus = camera_rows_load(6).z;
  camera.orthographic = camera_rows_load(6).w != 0.0;
  camera.key_range = camera_rows_load(7).xy;
  camera.cell_size = camera_rows_load(7).zw;
  return camera;
}
