"""When instances are released, buffers shrink and views are freed."""

import gc
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from late_sorts import Gate
from reference import psnr, random_cloud, render

from splat_addon.render import Camera, Collection, Instance, Limits, Renderer, Settings, SplatData
from splat_addon.render import renderer as renderer_module

CLOUD = random_cloud(300, sh_degree=0)
IDENTITY = np.eye(4)
CPU = Settings(sorter="CPU")
NOTHING = Collection([])


@pytest.fixture
def data(device):
    return SplatData(device, CLOUD)


def copies(data, count):
    return Collection((data, Instance(IDENTITY)) for _ in range(count))


def test_an_instance_is_released_once_when_no_view_draws_it(device, data, camera):
    released = []
    pair = data, Instance(IDENTITY, release=lambda: released.append(1))
    first, second = (Renderer(device).view() for _ in range(2))
    first.draw(Collection([pair]), camera)
    first.draw(Collection([pair, *copies(data, 1).pairs]), camera)
    second.draw(Collection([pair]), camera)
    first.draw(NOTHING, camera)
    assert not released
    second.close()
    assert released == [1]
    first.draw(Collection([pair]), camera)
    del first, pair
    assert released == [1]


def test_an_instance_that_was_never_drawn_is_released_when_dropped():
    released = []
    Instance(IDENTITY, release=lambda: released.append(1))
    assert released == [1]


def test_a_sort_and_its_order_keep_an_instance(device, monkeypatch, data, camera):
    released, view = [], Renderer(device).view()
    passing = Collection([(data, Instance(IDENTITY, release=lambda: released.append(1)))])
    view.draw(NOTHING, camera, CPU, wait=False)
    gate = Gate(monkeypatch)
    gate.open.clear()
    view.draw(passing, camera, CPU, wait=False)
    for _ in range(2):  # while it is sorted, and then while its order is the last
        view.draw(NOTHING, camera, CPU, wait=False)
        assert not released
        gate.release(view)
    view.draw(NOTHING, camera, CPU, wait=False)
    assert released == [1]


def test_buffers_shrink_to_fit_once_edits_pause(device, monkeypatch, data, camera):
    now = [0.0]
    monkeypatch.setattr(renderer_module, "monotonic", lambda: now[0])
    renderer, fitted = Renderer(device), Renderer(device)
    view, few = renderer.view(), copies(data, 7)
    fitted.view().draw(few, camera)
    view.draw(copies(data, 8), camera)
    large = renderer.nbytes
    view.draw(few, camera)
    assert (renderer.tidy(), renderer.nbytes) == (True, large)
    now[0] += 2 * renderer_module.PAUSE
    view.draw(few, replace(camera, near=0.2))
    assert (renderer.tidy(), renderer.nbytes) == (False, fitted.nbytes)


@pytest.mark.parametrize("rasterizer", ["TILES", "QUADS"])
def test_buffers_sized_ahead_only_grow_until_compact(device, monkeypatch, data, camera, rasterizer):
    monkeypatch.setattr(renderer_module, "PAUSE", 0)
    renderer, sizes = Renderer(device), []
    view = renderer.view(rasterizer=rasterizer)
    renderer.reserve(10 * len(CLOUD))
    for count in (1, 10, 2, 12, 1):
        view.draw(copies(data, count), camera)
        renderer.tidy()
        sizes.append(renderer.nbytes)
    assert sizes[0] == sizes[1] == sizes[2] < sizes[3] == sizes[4]
    renderer.compact()
    view.draw(copies(data, 1), camera)
    assert renderer.nbytes < sizes[0]


def test_views_are_found_by_camera_or_name_and_keep_what_is_theirs(device, data, camera):
    renderer, other = Renderer(device), random_cloud(100, seed=1)
    own = Collection([(SplatData(device, other), Instance(IDENTITY))])
    named = replace(camera, name="side")
    assert (
        renderer.view(named) is renderer.view(replace(named, near=1)) is not renderer.view(camera)
    )
    assert renderer.view("side", own, blur=2) is not renderer.view(named)

    picture = renderer.view("side").draw(copies(data, 1), camera).color.read()
    assert psnr(picture, render([(other, IDENTITY)], camera, blur=2)) > 52
    renderer.view("side").close()
    assert renderer.view("side").overrides == {}
    with pytest.raises(TypeError, match="colour"):
        renderer.view(colour=1)


def test_new_limits_alone_need_no_new_projection(device, data, camera):
    renderer, collection = Renderer(device), copies(data, 1)
    view, depths = renderer.view(), np.full(camera.size[::-1], 3.3, np.float32)
    view.draw(collection, camera)
    frame, limits = renderer.frames[view], Limits(device.image(camera.size, "R32F", depths))
    picture = view.draw(collection, camera, limits=limits).color.read()
    assert renderer.frames[view] is frame
    assert psnr(picture, render([(CLOUD, IDENTITY)], camera, depths)) > 52
    renderer.view().draw(copies(data, 2), replace(camera, near=3))
    again = view.draw(collection, camera, limits=replace(limits)).color.read()
    assert np.array_equal(again, picture)


def test_a_random_run_releases_each_instance_once_and_leaks_nothing(device, monkeypatch):
    rng, released, made = random.Random(0), Counter(), 0
    clouds = [random_cloud(40, seed, sh_degree=0) for seed in range(4)]
    camera = Camera.look_at((0, 0, -3), (0, 0, 0), (0, -1, 0), 35, (32, 24))
    Renderer(device).view().draw(NOTHING, camera, CPU)
    gc.collect()
    before, renderer, gate = device.nbytes, Renderer(device), Gate(monkeypatch)
    view, scans = renderer.view("run"), []

    def draw(collection):
        picture = view.draw(collection, camera, CPU, wait=False)
        gate.release(view)
        return picture.color.read()

    for _ in range(300):
        action = rng.random()
        if action < 0.35 and len(scans) < 6:
            cloud, made, matrix = rng.choice(clouds), made + 1, np.eye(4)
            matrix[:3, 3] = [rng.uniform(-1, 1) for _ in range(3)]
            instance = Instance(matrix, release=lambda n=made: released.update([n]))
            scans.append(((cloud, matrix), (SplatData(device, cloud), instance)))
        elif action < 0.6 and len(scans) > 1:
            scans.pop(rng.randrange(len(scans)))
        else:
            camera = replace(camera, eye=(rng.uniform(-1, 1), 0, -3))
        last = Collection(pair for _, pair in scans)
        draw(last)
        assert all(pair[1].release.alive for _, pair in scans)
    while view.outdated:
        picture = draw(last)
    assert psnr(picture, render([scan for scan, _ in scans], camera)) > 50
    scans.clear()
    del last
    renderer.close()
    assert released == Counter(range(1, made + 1))
    assert device.nbytes == before
