"""Blender's side. A splat takes this way from its file to a pixel:

`files.importing` has `storage` write it into a point cloud, which `handover` takes from Blender's
own drawing. `gather` walks a depsgraph, gets each scan's upload from the `cache` and its settings
from `looks`, and makes a Collection. `viewport` or `final` draws that. `changes` tells them all
what they need not look at again.
"""
