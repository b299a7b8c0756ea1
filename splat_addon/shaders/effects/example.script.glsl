// Runs for every splat in every frame. Each uniform becomes a control that can be keyframed.
//
//   Splat    vec3 position, mat3 axes, vec3 color, float opacity
//   Context  uint index, uint count, vec3 view_origin, vec3 view_direction, float pixel_size,
//            mat4 world_from_object, mat4 view_from_world

uniform vec3 color = vec3(0.1, 0.6, 1.0); // [color] The colour of the bands
uniform float amount = 0.7; // [0..1] How strong they are

// The add-on sets these: seconds on the timeline, and a box round most of the scan.
uniform float time;
uniform vec3 bulk_center;
uniform vec3 bulk_size;

Splat modify(Splat splat, Context context)
{
  float height = (splat.position.y - bulk_center.y) / bulk_size.y;
  float band = smoothstep(0.6, 1.0, sin(12.0 * height + 4.0 * time));
  splat.color = mix(splat.color, color, amount * band);
  return splat;
}
