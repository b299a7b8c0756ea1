"""The order in awkward scenes, and when the CPU sorter makes a new one."""

from dataclasses import replace

import numpy as np
import pytest
from late_sorts import Gate
from reference import psnr, random_cloud, render

from splat_addon.render import (
    Camera,
    Collection,
    Instance,
    Look,
    Modifier,
    Renderer,
    Settings,
    SplatData,
)

CLOUD = random_cloud(800, sh_degree=0)
IDENTITY = np.eye(4)
BY_DEPTH = Settings(sorter="CPU")
BY_DISTANCE = Settings(sorter="CPU", order="DISTANCE")
SORTERS = pytest.mark.parametrize("sorter", ["GPU", "CPU"])


def looking(eye, target, lens=35):
    return Camera.look_at(eye, target, (0, -1, 0), lens, (90, 60))


def moved(by):
    matrix = np.eye(4)
    matrix[:3, 3] = by
    return matrix


class Viewer:
    """An interactive view that draws until it is at rest, and counts its sorts."""

    def __init__(self, device, monkeypatch, cloud=CLOUD, matrix=IDENTITY, look=None):
        self.collection = Collection([(SplatData(device, cloud), Instance(matrix, look or Look()))])
        self.view, self.gate = Renderer(device).view(), Gate(monkeypatch)

    def draw(self, camera, settings):
        return self.view.draw(self.collection, camera, settings, wait=False).color.read()

    def settle(self, camera, settings):
        while True:
            picture = self.draw(camera, settings)
            self.gate.release(self.view)
            if not self.view.outdated:
                return picture

    @property
    def sorts(self):
        return len(self.gate.threads)


def with_strays():
    cloud = random_cloud(800, sh_degree=0)
    cloud.positions[:8] *= 10_000
    return cloud


@SORTERS
@pytest.mark.parametrize("order", ["DEPTH", "DISTANCE"])
@pytest.mark.parametrize(
    ("cloud", "camera"),
    [
        (with_strays(), looking((0, 0, -3), (0, 0, 0))),
        (CLOUD, replace(looking((0, 0, -1.2), (0, 0, 0)), near=0.9)),
        (CLOUD, looking((0, 0, -60), (0, 0, 0), lens=700)),
    ],
    ids=["strays 10 km out", "inside the near clip", "small and far"],
)
def test_awkward_scenes_are_in_order(device, monkeypatch, sorter, order, cloud, camera):
    picture = Viewer(device, monkeypatch, cloud).settle(camera, Settings(sorter, order=order))
    assert psnr(picture, render([(cloud, IDENTITY)], camera, by_distance=order != "DEPTH")) > 48


@SORTERS
@pytest.mark.parametrize("orthographic", [False, True])
def test_splats_that_a_modifier_brings_from_behind_the_camera(
    device, monkeypatch, sorter, orthographic
):
    forward = Modifier("Splat modify(Splat s, Context c) { s.position.z += 9.0; return s; }")
    viewer = Viewer(device, monkeypatch, CLOUD, moved((0, 0, -9)), Look(modifiers=(forward(),)))
    camera = looking((0, 0, -3), (0, 0, 0))
    if orthographic:
        camera = replace(camera, orthographic=True, focal=(30, 30), near=-100)
    picture = viewer.settle(camera, Settings(sorter))
    assert psnr(picture, render([(CLOUD, IDENTITY)], camera)) > 50


@SORTERS
def test_an_orthographic_view_orders_by_signed_depth(device, monkeypatch, sorter):
    camera = replace(looking((0, 0, 0), (0, 0, 1)), orthographic=True, focal=(30, 30), near=-5)
    picture = Viewer(device, monkeypatch).settle(camera, Settings(sorter, order="DISTANCE"))
    assert psnr(picture, render([(CLOUD, IDENTITY)], camera)) > 52


def test_a_change_of_mode_sorts_again_under_a_still_camera(device, monkeypatch):
    viewer, camera = Viewer(device, monkeypatch), looking((0, 0, -1.5), (0, 0, 0), lens=18)
    for settings in (BY_DEPTH, BY_DISTANCE, BY_DEPTH):
        expected = render([(CLOUD, IDENTITY)], camera, by_distance=settings is BY_DISTANCE)
        assert psnr(viewer.settle(camera, settings), expected) > 50
    assert viewer.sorts == 3


def test_by_distance_a_turn_needs_no_sort_and_a_move_one_past_a_threshold(device, monkeypatch):
    viewer, settings = Viewer(device, monkeypatch), replace(BY_DISTANCE, sort_threshold=0.05)
    for target in ((0, 0, 1), (1, 0, 0), (0, 0.5, -1)):
        camera = looking((0, 0, 0), target)
        expected = render([(CLOUD, IDENTITY)], camera, by_distance=True)
        assert psnr(viewer.settle(camera, settings), expected) > 50
    for x, sorts in ((0.02, 1), (0.04, 1), (0.06, 2), (0.08, 2)):
        viewer.settle(looking((x, 0, 0), (0, 0, 1)), settings)
        assert viewer.sorts == sorts


def test_the_last_pose_of_a_fast_move_is_sorted(device, monkeypatch):
    viewer = Viewer(device, monkeypatch)
    viewer.settle(looking((0, 0, -3), (0, 0, 0)), BY_DISTANCE)
    viewer.gate.open.clear()
    for angle in np.linspace(0.3, 3, 6):
        camera = looking((3 * np.sin(angle), 0, -3 * np.cos(angle)), (0, 0, 0))
        viewer.draw(camera, BY_DISTANCE)
    picture = viewer.settle(camera, BY_DISTANCE)
    assert viewer.sorts == 3
    assert psnr(picture, render([(CLOUD, IDENTITY)], camera, by_distance=True)) > 50


@pytest.mark.parametrize("whose", ["scene", "scan"])
def test_a_guard_sorts_fewer_and_again_on_a_turn_and_changes_no_still_frame(
    device, monkeypatch, whose
):
    cloud = random_cloud(3000, sh_degree=0, size=0.01)
    plain = Viewer(device, monkeypatch, cloud)
    guarded = Viewer(
        device, monkeypatch, cloud, look=Look(sort_guard=0.5 * (whose == "scan") or None)
    )
    settings = replace(BY_DISTANCE, sort_guard=0.5 * (whose == "scene"))
    for target in ((0, 0, 1), (1, 0, 0)):
        camera = looking((0, 0, 0), target)
        assert np.array_equal(guarded.settle(camera, settings), plain.settle(camera, BY_DISTANCE))
        sorted_count = guarded.view._renderer.frames[guarded.view].order.most
        assert guarded.view.visible_count() < sorted_count < len(cloud) / 3


@pytest.mark.parametrize("method", ["EWA", "HTGS"])
def test_a_scan_100_km_from_the_origin_is_steady(draw, method):
    far = np.array([100_000.123, -70_000.456, 30_000.789])
    for step in (0, 0.001, 0.002):
        eye = np.array([step, 0, -3])
        near_by = draw(CLOUD, looking(eye, (0, 0, 0)), projection=method)
        far_off = draw([(CLOUD, moved(far))], looking(far + eye, far), projection=method)
        assert psnr(far_off, near_by) > 70


def test_sorting_by_hand(device, monkeypatch):
    viewer, redraws = Viewer(device, monkeypatch), []
    view, collection = viewer.view, viewer.collection
    view.auto_sort, view.on_invalidate = False, lambda: redraws.append(view.frames)
    front, back = (looking((0, 0, z), (0, 0, 0)) for z in (-3, 3))

    def is_right(camera):
        return psnr(viewer.settle(camera, BY_DEPTH), render([(CLOUD, IDENTITY)], camera)) > 50

    assert (is_right(front), is_right(back), viewer.sorts, redraws) == (True, False, 1, [])
    view.request_sort()
    assert (len(redraws), view.outdated, is_right(back)) == (1, True, True)

    earlier, later = (view.sort(collection, camera, BY_DEPTH) for camera in (back, front))
    assert later.collection is collection
    assert (view.apply(later), view.apply(earlier), is_right(front)) == (True, False, True)
    assert len(redraws) == 3


def test_a_request_during_a_sort_starts_another(device, monkeypatch):
    viewer, camera = Viewer(device, monkeypatch), looking((0, 0, -3), (0, 0, 0))
    viewer.settle(camera, BY_DEPTH)
    viewer.gate.open.clear()
    for _ in range(3):
        viewer.view.request_sort()
        viewer.draw(camera, BY_DEPTH)
    viewer.settle(camera, BY_DEPTH)
    assert viewer.sorts == 3
