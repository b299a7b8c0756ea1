// The depth of a pixel with nothing in it; render/layers.py has the same number.

#define FAR 1073741824.0
