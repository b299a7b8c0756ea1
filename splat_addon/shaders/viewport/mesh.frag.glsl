// Adds nothing to the colour, so that a mesh leaves only its depth.

void main()
{
  result = vec4(0.0);
}
