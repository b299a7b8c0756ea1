"""Blender's side of the demo: what a user would do by hand, from import to F12."""

from math import radians
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ... import register, unregister
from .baking import SUNLIGHT, TO_SUN
from .shapes import STATUE_CENTER, STATUE_RADIUS

SIZE = (1120, 896)
EYE = Vector((0.6, -8.4, 2.3))
TARGET = Vector((0.0, 0.0, 0.58))
# From below the horizon to overhead, as shares of the way from straight down to straight up.
SKY = {
    0.15: (0.02, 0.05, 0.01),  # out of the picture: stands in for light off the grass
    0.22: (0.4, 0.16, 0.1),
    0.28: (0.8, 0.26, 0.17),
    0.39: (0.1, 0.045, 0.17),
    0.53: (0.005, 0.01, 0.055),
    0.65: (0.005, 0.01, 0.055),
    0.8: (0.3, 0.36, 0.7),
}


def shoot(scans: list[Path], blend: Path, picture: Path, percent: int) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    operators: Any = bpy.ops
    register()
    try:
        for scan in scans:
            operators.import_scene.splat(filepath=str(scan))
        _add_statue()
        _add_daylight(scene)
        _add_camera(scene)
        scene.render.engine = "CYCLES"
        # Only the statue has any noise, and the sky soon stops being sampled.
        scene.cycles.samples, scene.cycles.adaptive_min_samples = 64, 4
        scene.cycles.adaptive_threshold = 0.03
        scene.cycles.sample_clamp_indirect = 1
        scene.cycles.use_denoising = False
        scene.render.resolution_x, scene.render.resolution_y = SIZE
        scene.render.resolution_percentage = percent
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), copy=True)
        scene.render.filepath = str(picture)
        bpy.ops.render.render(write_still=True)
    finally:
        unregister()


def _add_statue() -> None:
    bpy.ops.mesh.primitive_monkey_add(
        size=2.3 * STATUE_RADIUS,
        location=STATUE_CENTER.tolist(),
        rotation=(radians(-30), radians(6), radians(26)),
    )
    statue: Any = bpy.context.object
    statue.data.shade_smooth()
    statue.modifiers.new("Subdivision", "SUBSURF").levels = 2
    gold: Any = bpy.data.materials.new("Gold")
    gold.diffuse_color = (0.9, 0.46, 0.05, 1)
    inputs = gold.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = gold.diffuse_color
    inputs["Metallic"].default_value = 0.6
    inputs["Roughness"].default_value = 0.35
    statue.data.materials.append(gold)


def _add_daylight(scene: Any) -> None:
    """The sun that is baked into the scans, and an evening sky."""
    bpy.ops.object.light_add(type="SUN", location=(4 * TO_SUN).tolist())
    sun: Any = bpy.context.object
    sun.rotation_euler = sun.location.to_track_quat("Z", "Y").to_euler()
    sun.data.color = SUNLIGHT / SUNLIGHT.max()
    sun.data.energy = 4.5

    scene.world = bpy.data.worlds.new("Evening")
    tree = scene.world.node_tree
    direction, height, ramp = (
        tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "SeparateXYZ", "ValToRGB")
    )
    share = tree.nodes.new("ShaderNodeMapRange")
    share.inputs["From Min"].default_value = -1
    tree.links.new(direction.outputs["Generated"], height.inputs[0])
    tree.links.new(height.outputs["Z"], share.inputs[0])
    tree.links.new(share.outputs[0], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    for column, node in enumerate((ramp, share, height, direction)):
        node.location = (-500 - 200 * column, 100)
    stops = ramp.color_ramp.elements
    for index, (position, color) in enumerate(SKY.items()):
        stop = stops[index] if index < 2 else stops.new(position)
        stop.position, stop.color = position, (*color, 1)
    ramp.color_ramp.interpolation = "B_SPLINE"


def _add_camera(scene: Any) -> None:
    bpy.ops.object.camera_add(location=EYE)
    camera = scene.camera = bpy.context.object
    assert camera
    camera.rotation_euler = (TARGET - EYE).to_track_quat("-Z", "Y").to_euler()
    scene.camera.data.lens = 58
