// What holds for a whole frame, as render/constants.py lays it out.

#pragma read constants frame_rows

#define ORDER_DEPTH 0
#define ORDER_DISTANCE 1
#define ORDER_SIGNED_DEPTH 2

// The camera that splats are sorted and coloured for. In stereo it lies between the eyes.
struct Head {
  mat3 axes; // columns: right, down and forward in the world
  vec3 position;
  vec3 position_rest; // what float32 rounds off
  int order;
  vec2 key_range; // of signed depth: its middle, and one over its half length
};

// The settings that a scan may override.
struct Optics {
  float blur;    // a variance, in square pixels
  float defocus; // a factor on the camera's aperture
  float guard;
};

Head load_head()
{
  Head head;
  head.axes = mat3(frame_rows_load(0).xyz, frame_rows_load(1).xyz, frame_rows_load(2).xyz);
  head.position = vec3(frame_rows_load(0).w, frame_rows_load(1).w, frame_rows_load(2).w);
  head.position_rest = frame_rows_load(3).xyz;
  head.order = int(frame_rows_load(3).w);
  head.key_range = frame_rows_load(4).xy;
  return head;
}

int most_sh_degree()
{
  return int(frame_rows_load(4).z);
}

// Whether a panorama draws each splat flat, facing the camera, which is what EWA is on a sphere.
bool faces_camera()
{
  return frame_rows_load(4).w != 0.0;
}

// Blur, defocus and guard.
vec3 default_optics()
{
  return frame_rows_load(5).xyz;
}

// The square root of the falloff: it narrows every Gaussian.
float steepness()
{
  return frame_rows_load(5).w;
}

// Both as log2: the least alpha that is drawn, and the most by which it may lie below the peak.
vec2 alpha_cutoffs()
{
  return frame_rows_load(6).xy;
}

#define FIRST_EYE_ROW 7
#define ROWS_PER_EYE 9
