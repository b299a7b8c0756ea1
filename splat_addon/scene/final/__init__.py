"""Final renders: our engine draws the splats in a helper scene, and a node group composites them.

`lifecycle` calls `setup` as each render starts, which makes a `plan`, and from it the `helpers`
and the `group`. Blender then calls the `engine`, which takes a `shot` for each frame.
"""
