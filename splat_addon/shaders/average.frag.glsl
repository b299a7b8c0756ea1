// Takes one more sample into the mean of `u_count` earlier ones.

#pragma read image earlier
#pragma read image latest
#pragma uniform int u_count
#pragma write rgba32f result

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  result_store(pixel, mix(earlier_load(pixel), latest_load(pixel), 1.0 / float(u_count + 1)));
}
