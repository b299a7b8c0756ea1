"""Blender draws no box round a scan."""

import bpy
import gpu
import numpy as np
import pytest

from splat_addon.scene.viewport import bounds


@pytest.fixture
def look(viewport, device):
    """Blender's own drawing of the viewport, in which there is nothing else."""
    overlay = viewport.space.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = False
    overlay.show_object_origins = overlay.show_cursor = overlay.show_extras = False

    def look():
        context, view = bpy.context, viewport.space.region_3d
        context.view_layer.update()
        offscreen = gpu.types.GPUOffScreen(64, 64)
        place = context.scene, context.view_layer, viewport.space, viewport.region
        offscreen.draw_view3d(*place, view.view_matrix, view.window_matrix)
        return np.array(offscreen.texture_color.read()).ravel("K")

    return look


@pytest.mark.parametrize("instanced", [False, True])
def test_the_box_shows_only_when_it_is_asked_for(scene, add, look, instanced):
    empty = look()
    scan = add()
    if instanced:
        instancer = bpy.data.objects.new("Instancer", None)
        instancer.instance_type = "COLLECTION"
        instancer.instance_collection = bpy.data.collections.new("Scans")
        instancer.instance_collection.objects.link(scan)
        scene.collection.objects.unlink(scan)
        scene.collection.objects.link(instancer)
    assert np.array_equal(look(), empty)
    scan.location.x = 0.1
    assert np.array_equal(look(), empty)
    scan.location.x = 0.2
    scene.frame_set(2)
    assert np.array_equal(look(), empty)
    assert scan.display_bounds_type == "BOX"
    bounds.refresh(shown=True)
    assert not np.array_equal(look(), empty)
    bounds.refresh()
    assert np.array_equal(look(), empty)
    scan.show_bounds = True
    assert not np.array_equal(look(), empty)
