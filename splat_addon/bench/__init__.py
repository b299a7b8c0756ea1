"""Times the renderer, and its peers."""
