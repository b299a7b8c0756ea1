"""A file without scans is left alone, and so is other people's code."""

import bpy
from stills import CYCLES, add_card, shoot, stage

from splat_addon.scene.hooks import has_foreign_handlers


def test_a_render_leaves_no_settings_to_be_saved(scene):
    stage(scene, CYCLES).cycles.samples = 1
    add_card((1, 1, 1)).keyframe_insert("location")
    shoot()
    assert not any(block.is_property_set("splats") for block in (scene, *bpy.data.objects))


def test_a_handler_of_no_module_is_foreign():
    assert has_foreign_handlers([eval("lambda: None", {})])
