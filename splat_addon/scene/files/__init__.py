"""Scan files in the scene: import, export, sequences and georeferencing."""
