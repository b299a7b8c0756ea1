// Turns a picture bottom row first, as Blender wants it.

#pragma read image picture
#pragma uniform int u_last_row
#pragma write rgba32f result

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  result_store(pixel, picture_load(ivec2(pixel.x, u_last_row - pixel.y)));
}
