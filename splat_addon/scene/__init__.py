"""Blender's side: storage, settings, the depsgraph as a collection, viewport and final render."""
