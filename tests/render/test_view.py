"""What a view keeps between frames: its picture, its late order and its memory."""

import gc
import threading
import weakref
from dataclasses import replace

import numpy as np
import pytest
from late_sorts import Gate
from reference import psnr, random_cloud, render

from splat_addon.render import (
    Camera,
    Collection,
    Instance,
    Renderer,
    Settings,
    SplatData,
    race,
    shutdown,
    stereo_pair,
)
from splat_addon.render import renderer as renderer_module

CPU = Settings(sorter="CPU")
IDENTITY = np.eye(4)
MOVED = np.array([[0, 0, 1, 0.4], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]])
CLOUD = random_cloud(1200)


@pytest.fixture
def collection(device):
    return Collection([(SplatData(device, CLOUD), Instance(IDENTITY))])


@pytest.fixture
def view(device):
    return Renderer(device).view()


@pytest.fixture
def gate(monkeypatch, view, collection, camera):
    """Closed, after the view's first order has arrived."""
    view.draw(collection, camera, CPU, wait=False)
    gate = Gate(monkeypatch)
    gate.open.clear()
    yield gate
    gate.open.set()


def late(view, collection, camera):
    return view.draw(collection, camera, CPU, wait=False).color.read()


@pytest.mark.parametrize("settings", [Settings(), CPU])
def test_a_still_view_does_no_work(view, collection, camera, settings):
    for _ in range(3):
        view.draw(collection, replace(camera), settings, wait=False)
    assert (view.frames, view.sorting, view.outdated) == (1, False, False)


def test_moving_uploads_and_compiles_nothing(device, view, collection, camera):
    view.draw(collection, camera)
    before = device.uploads, device.compiles
    collection.pairs[0][1].place(MOVED)
    for bits in (16, 32, 24):
        picture = view.draw(collection, camera, Settings(key_bits=bits)).color.read()
    assert psnr(picture, render([(CLOUD, MOVED)], camera)) > 52
    assert (device.uploads, device.compiles) == before


@pytest.mark.parametrize("settings", [Settings(), CPU])
def test_the_visible_count(view, collection, camera, settings):
    view.draw(collection, replace(camera, focal=(20, 20), far=3.3), settings, wait=False)
    depths = (CLOUD.positions - camera.eye) @ camera.axes[2]
    assert view.visible_count() == np.count_nonzero(depths < 3.3)


def test_a_late_order_shows_no_holes_after_a_fast_turn(monkeypatch, view, collection):
    ahead, behind = (
        Camera.look_at((0, 0, 0), (0, 0, z), (0, -1, 0), 24, (90, 60)) for z in (1, -1)
    )
    late(view, collection, ahead)
    gate = Gate(monkeypatch)
    gate.open.clear()
    picture = late(view, collection, behind)
    assert view.sorting
    gate.release(view)
    assert psnr(picture, render([(CLOUD, IDENTITY)], behind)) > 50


def test_one_sort_is_in_flight_and_the_last_request_is_never_dropped(
    gate, view, collection, camera
):
    cameras = [Camera.look_at((x, 0, 3), (0, 0, 0), (0, -1, 0), 35, (90, 60)) for x in (0, 2, -3)]
    for each in cameras:
        late(view, collection, each)
    gate.release(view)
    assert len(gate.threads) == 1
    assert gate.threads[0].name.startswith("splat-sort")
    while view.outdated:
        picture = late(view, collection, cameras[-1])
        gate.release(view)
    assert len(gate.threads) == 2
    assert psnr(picture, render([(CLOUD, IDENTITY)], cameras[-1])) > 52


def test_an_order_draws_its_own_collection_with_live_matrices(
    device, gate, view, collection, camera
):
    other = random_cloud(500, seed=5)
    larger = Collection([(SplatData(device, other), Instance(IDENTITY)), *collection.pairs])
    shifted = np.eye(4)
    shifted[:3, 3] = np.multiply(camera.axes[0], 0.5)  # sideways, which keeps the order
    collection.pairs[0][1].place(shifted)
    assert psnr(late(view, larger, camera), render([(CLOUD, shifted)], camera)) > 52
    gate.release(view)
    both = render([(other, IDENTITY), (CLOUD, shifted)], camera)
    assert psnr(late(view, larger, camera), both) > 52


def test_both_eyes_keep_one_order_when_a_sort_ends_between_them(device, monkeypatch, camera):
    renderer, gate = Renderer(device), Gate(monkeypatch)
    view, data = renderer.view(), SplatData(device, CLOUD)
    old, new = (Collection([(data, Instance(matrix))]) for matrix in (IDENTITY, MOVED))
    left, right = stereo_pair(camera, camera)
    before = late(view, old, left)
    gate.open.clear()
    late(view, new, left)
    gate.release(view)
    renderer.compact()  # as another view's draw would, this takes the kept frame
    assert np.array_equal(late(view, new, right), before)
    assert view.outdated
    for eye in (left, right):
        assert psnr(late(view, new, eye), render([(CLOUD, MOVED)], camera, by_distance=True)) > 52


def test_a_right_eye_alone_gets_its_late_order(device, gate, view, camera):
    new = Collection([(SplatData(device, CLOUD), Instance(MOVED))])
    right = stereo_pair(camera, camera)[1]
    late(view, new, right)
    gate.release(view)
    assert psnr(late(view, new, right), render([(CLOUD, MOVED)], camera, by_distance=True)) > 52


def test_without_compute_all_targets_are_of_one_size(device, collection, camera):
    renderer = Renderer(device)
    view, larger = renderer.view(), Collection(collection.pairs * 3)
    view.draw(larger, stereo_pair(camera, camera)[0])
    view.draw(collection, camera, Settings("CPU", "QUADS", projection="HTGS"))
    projection = renderer.frames[view].projection
    targets = [projection.memory[name] for name in ("shapes", "tints", "maps_uv", "maps_vw")]
    targets += projection.boxes, projection.unsorted.pairs
    assert len({(each.texture.width, each.texture.height) for each in targets}) == 1


def test_a_stale_sort_is_discarded(gate, view, collection, camera):
    late(view, collection, replace(camera, axes=tuple(map(tuple, -np.array(camera.axes)))))
    exact = view.draw(collection, camera, Settings(sorter="GPU")).color.read()
    gate.release(view)
    assert not view.outdated
    assert np.array_equal(late(view, collection, camera), exact)


def test_data_lives_as_long_as_an_order_needs_it(device, view, camera):
    first = Collection([(SplatData(device, CLOUD), Instance(IDENTITY))])
    data, nothing = weakref.ref(first.pairs[0][0]), Collection([])
    late(view, first, camera)
    del first
    late(view, nothing, camera)
    assert data() is not None
    while view.sorting or view.outdated:
        late(view, nothing, camera)
    assert data() is None


def test_memory_is_given_back(monkeypatch, device, camera):
    renderer, nothing = Renderer(device), Collection([])
    view = renderer.view()
    view.draw(nothing, camera)
    gc.collect()
    before = device.nbytes
    view.draw(Collection([(SplatData(device, random_cloud(20_000)), Instance(IDENTITY))]), camera)
    assert device.nbytes > before + 20_000 * 80
    view.draw(nothing, camera)
    monkeypatch.setattr(renderer_module, "PAUSE", 0)
    renderer.tidy()
    assert device.nbytes <= before


def test_shutdown_ends_the_sort_threads(view, collection, camera):
    view.draw(collection, camera, CPU)
    shutdown()
    assert not [each for each in threading.enumerate() if each.name.startswith("splat-sort")]


def test_an_interactive_view_adopts_the_winner_and_a_render_does_not(
    monkeypatch, device, view, collection, camera
):
    monkeypatch.setattr(race, "MARGIN", 0)  # any rival wins
    view.draw(collection, camera)
    favourite = view.path
    for frame in range(race.FRAMES_BEFORE_RACE + 1):
        view.draw(collection, replace(camera, near=0.2 + frame / 100), wait=False)
    assert view.path.rasterizer != favourite.rasterizer
    view.draw(collection, camera)
    assert view.path == favourite
