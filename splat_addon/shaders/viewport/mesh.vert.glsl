// Places a mesh, of which only the depth is wanted.

void main()
{
  gl_Position = clip_from_object * vec4(position, 1.0);
}
