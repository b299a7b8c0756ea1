"""A long seeded run of what users do, in a viewport that redraws after every step."""

import gc
import random
import time

import bpy
import pytest
import reference

from splat_addon.render import Camera
from splat_addon.scene import storage
from splat_addon.scene.cache import cache
from splat_addon.scene.viewport import Tools

from .test_viewport import SIZE, Screen

MOST_SCANS = 5


def scans():
    return [obj for obj in bpy.data.objects if obj.type == "POINTCLOUD"]


@pytest.mark.parametrize(("sorter", "steps"), [("CPU", 2000), ("GPU", 200)])
def test_random_edits_end_with_the_right_picture_and_no_leak(add, device, sorter, steps):
    rng, screen = random.Random(6), Screen(Tools(device))
    bpy.context.scene.splats.sorter = sorter

    def redraw():
        screen.eye = bpy.data.objects["Camera"]  # an undo makes every object anew
        return screen.redraw()

    def at_rest():
        view = screen.painter.view
        while True:
            picture = redraw()
            while view.sorting:
                time.sleep(0.001)
            if not view.outdated:
                return picture

    def memory_when_empty():
        bpy.data.batch_remove([*scans(), *bpy.data.pointclouds])
        at_rest()
        cache.prune()
        screen.painter.tools.renderer.compact()
        gc.collect()
        return device.nbytes

    add(30)
    at_rest()
    before, undoable = memory_when_empty(), 0
    bpy.ops.ed.undo_push()
    for _ in range(steps):
        action, present = rng.choice(["add", "remove", "hide", "undo", "look", "look"]), scans()
        if action == "undo" and undoable:
            bpy.ops.ed.undo()
            undoable -= 1
        else:
            if action == "add" and len(present) < MOST_SCANS:
                add(30, seed=rng.randrange(8), sh_degree=0).location.x = rng.uniform(-1, 1)
            elif action == "remove" and len(present) > 2:
                bpy.data.objects.remove(rng.choice(present))
            elif action == "hide" and present:
                scan = rng.choice(present)
                scan.hide_set(not scan.hide_get())
            else:
                bpy.data.objects["Camera"].location.xy = rng.uniform(-1, 1), rng.uniform(-1, 1)
            bpy.ops.ed.undo_push()
            undoable = min(undoable + 1, 20)
        redraw()

    shown = [(storage.load(obj.data), obj.matrix_world) for obj in scans() if obj.visible_get()]
    assert shown
    expected = reference.render(shown, Camera.from_gl(*screen.matrices(), SIZE))
    assert reference.psnr(at_rest(), expected) > 45
    assert memory_when_empty() == before
