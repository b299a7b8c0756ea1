"""Level of detail in a viewport's redraws and in renders."""

import threading
import time

import bpy
import numpy as np
import pytest
import stills
from reference import psnr, render

from splat_addon.errors import CapacityError
from splat_addon.render.detail.trees import trees
from splat_addon.scene import storage
from splat_addon.scene.detail import navigator, pace
from splat_addon.scene.detail.growing import nursery
from splat_addon.scene.viewport import Tools

from .test_viewport import Screen

COUNT = 20_000


@pytest.fixture
def clock(monkeypatch):
    """Stands still until a test moves it on."""
    now = [100.0]
    monkeypatch.setattr(navigator, "monotonic", lambda: now[0])
    return now


class User(Screen):
    def __init__(self, device, clock):
        super().__init__(Tools(device))
        self.navigator, self._clock = self.painter.navigator, clock

    def move(self):
        self.eye.location.x += 0.3
        self._clock[0] += 0.02
        return self.redraw()

    def rest(self):
        """Redraws as the timer would, and returns the counts that were drawn."""
        counts = []
        while self.navigator.is_busy:
            self._clock[0] += 2
            if self.navigator.is_due:
                self.picture = self.redraw()
                counts.append(self.navigator.drawn)
            time.sleep(0.001)
        return counts


@pytest.fixture
def scan(add, scene):
    scene.splats.detail.mode, scene.splats.detail.budget = "BUDGET", 2000
    return add(COUNT, sh_degree=0, size=0.012)


@pytest.fixture
def user(device, clock):
    return User(device, clock)


def tree_threads():
    return [each for each in threading.enumerate() if each.name.startswith("splat-tree")]


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
def test_a_heavy_scene_is_reduced_while_moving_and_whole_at_rest(scan, scene, user, sorter):
    scene.splats.sorter = sorter
    user.redraw()
    assert "thinned out" in user.navigator.notice
    assert user.rest()[-1] == COUNT
    assert user.navigator.notice is None
    assert not tree_threads()

    user.move()
    drawn = user.navigator.drawn
    assert 1000 < drawn <= 2000
    assert user.navigator.notice == f"Reduced detail: {drawn:,} of 20,000 splats"
    assert not user.navigator.is_due
    first, last = user.rest()
    assert 4000 < first <= 8000 < last == COUNT

    while user.painter.view.sorting or user.painter.view.outdated:
        user.picture = user.redraw()
    scene.splats.detail.mode = "OFF"
    assert np.array_equal(user.picture, user.redraw())
    user.move()
    assert user.navigator.notice is None


def test_a_light_scene_builds_nothing(scan, scene, user):
    scene.splats.detail.mode = "AUTO"
    user.redraw()
    user.move()
    assert (user.navigator.drawn, user.navigator.notice, user.rest()) == (COUNT, None, [])
    assert not any(data in trees for data in user.painter.survey.collection.groups)
    assert not tree_threads()


def test_one_edit_keeps_full_detail_and_a_drag_does_not(scan, user, clock):
    user.redraw()
    user.rest()
    drawn = []
    for _ in range(2):
        scan.location.x += 0.1
        clock[0] += 0.1
        user.redraw()
        drawn.append(user.navigator.drawn)
    assert drawn[0] == COUNT
    assert drawn[1] <= 2000


def test_merged_splats_are_graded_like_the_others(scan, user):
    scan.splats.saturation = 0
    user.redraw()
    user.rest()
    picture = user.move()
    assert user.navigator.drawn <= 2000
    assert picture.max() > 0.3
    assert np.ptp(picture, axis=2).max() < 0.01


def test_past_the_devices_limit_it_refines_that_far_and_says_so(scan, user, device, monkeypatch):
    monkeypatch.setattr(type(device), "most_splats", 25_000)
    bpy.context.scene.collection.objects.link(scan.copy())
    user.redraw()
    assert 15_000 < user.rest()[-1] <= 25_000
    assert user.navigator.notice.endswith("of 40,000 splats, the most that this GPU holds")
    assert user.picture.max() > 0.3


def test_out_of_memory_it_draws_what_fits(scan, scene, user, device, monkeypatch):
    scene.splats.detail.mode = "AUTO"
    monkeypatch.setattr(navigator, "LEAST_BUDGET", 1000)
    allocate, room = device._buffer, [10_000]

    def scarce(kind, length, data):
        if kind == "uvec2" and length > room[0]:
            raise MemoryError
        return allocate(kind, length, data)

    monkeypatch.setattr(device, "_buffer", scarce)
    user.redraw()
    assert 4000 < user.rest()[-1] <= 10_000
    assert user.navigator.notice.endswith("the most that this GPU holds")

    room[0] = 10
    user.painter.tools.renderer.compact()
    with pytest.raises(CapacityError, match="out of memory"):
        user.move()


def test_a_new_file_stops_the_building(scan, user):
    user.redraw()
    user.move()
    assert tree_threads()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert not tree_threads()
    assert nursery.progress is None


def test_the_budget_follows_the_frame_time(device):
    def frames(learner, total, seconds_for, count=8):
        for _ in range(count):
            drawn = total if total <= pace.PATIENCE * learner.budget else learner.budget
            learner.note(drawn, seconds_for(drawn))
        return drawn

    def fast(splats):
        return 0.0005 + 0.25e-9 * splats

    def slow(splats):
        return 0.002 + 5e-9 * splats

    assert fast(frames(pace.Pace(device), 200e6, fast)) == pytest.approx(pace.AIM, 0.02)
    assert slow(frames(pace.Pace(device), 20e6, slow)) == pytest.approx(pace.AIM, 0.02)
    assert frames(pace.Pace(device), 3e6, slow) == 3e6
    learner = pace.Pace(device)
    frames(learner, 6e6, fast)
    learner.note(6e6, 0.2)
    assert learner.budget > 20e6
    learner = pace.Pace(device)
    learner.note(6e6, 5.0)
    assert learner.budget == pace.LEAST_BUDGET


@pytest.mark.parametrize("on", ["BLENDER", "WGPU"])
def test_renders_draw_every_splat_unless_told_otherwise(scan, scene, on):
    stills.stage(scene)
    scene.splats.render_device, scene.splats.detail.render_budget = on, COUNT // 2
    whole = stills.shoot()
    cloud = storage.load(scan.data)
    assert psnr(whole, render([(cloud, scan.matrix_world)], stills.CAMERA)) > 40
    scene.splats.detail.use_render = True
    half = stills.shoot()
    assert 22 < psnr(half, whole) < 40
    assert np.array_equal(stills.shoot(), half)


def test_a_deleted_scan_takes_its_tree_along(scan, add, user):
    other = add(3000, seed=1)
    user.redraw()
    user.rest()
    user.move()
    user.rest()
    assert len(trees) == 2
    bpy.data.objects.remove(other)
    user.redraw()
    assert len(trees) == 1
