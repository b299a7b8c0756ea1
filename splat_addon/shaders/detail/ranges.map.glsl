// Writes out ranges of numbers as one index list, or what a table holds at those numbers.

// For each range: where it starts in its list, and its first number.
#pragma read uint ranges
#pragma read uint table
#pragma write uint indices

// This list's first range, and the one after its last.
#pragma uniform ivec2 u_ranges
#pragma uniform int u_looked_up

void element(uint place)
{
  uint low = uint(u_ranges.x);
  uint high = uint(u_ranges.y);
  while (high - low > 1u) {
    uint middle = (low + high) / 2u;
    if (ranges_load(2u * middle) <= place) {
      low = middle;
    }
    else {
      high = middle;
    }
  }
  uint number = ranges_load(2u * low + 1u) + place - ranges_load(2u * low);
  if (u_looked_up != 0) {
    number = table_load(number);
  }
  indices_store(place, number);
}
