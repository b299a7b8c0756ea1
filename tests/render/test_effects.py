"""The shipped effects and views, on both devices."""

import numpy as np
import pytest
from reference import psnr, random_cloud

from splat_addon.cloud import SH_C0, Cloud
from splat_addon.cloud.crop import Crop
from splat_addon.cloud.grade import Grade
from splat_addon.render import (
    Blank,
    Camera,
    Collection,
    Instance,
    Look,
    Renderer,
    Settings,
    SplatData,
)
from splat_addon.render.devices.wgpu import wgpu_device
from splat_addon.render.effects import uses
from splat_addon.render.effects.library import EFFECTS, GENERATORS, VIEWS
from splat_addon.render.effects.parameters import Parameter, parameters_of

AHEAD = Camera.look_at((0, 0, -4), (0, 0, 0), (0, -1, 0), 35, (41, 41))


def test_controls_are_read_from_uniforms():
    source = """
        uniform float height = -1.5e-1; // [-1..0.5] How high
        uniform vec3 glow=vec3(.5);//[color]
        uniform int steps; // [1..]
        uniform vec2 shift = vec2(1, 2.);
        // uniform float old;
        /* uniform float older; */
        uniform vec4 table[];
    """
    assert parameters_of(source) == (
        Parameter("height", -0.15, "How high", -1, 0.5),
        Parameter("glow", (0.5, 0.5, 0.5), kind="color"),
        Parameter("steps", 0, least=1),
        Parameter("shift", (1, 2)),
    )


def test_every_shipped_control_has_a_tooltip():
    shipped = (EFFECTS | GENERATORS | VIEWS).values()
    assert all(each.description for effect in shipped for each in (effect, *effect.controls))


def test_both_devices_draw_all_of_them_alike(device, camera):
    cloud = random_cloud(300)
    modifiers = (
        uses.cropping([Crop.placed(np.eye(4), sphere=True, softness=0.3)]),
        uses.grading(Grade(0.5, saturation=0.5, size=1.5)),
        *(uses.using(effect, {}, 0.3) for effect in EFFECTS.values()),
        uses.marking(cloud.positions[:, 0] > 0, (1, 0, 0)),
    )
    sparkles = Look(generator=uses.using(GENERATORS["sparkle"], {"size": 0.05}, 1))
    pictures = []
    for each in (device, wgpu_device()):
        scan = SplatData(each, cloud), Instance(np.eye(4), Look(modifiers=modifiers))
        collection = Collection([scan, (Blank(50), Instance(np.eye(4), sparkles))])
        view = Renderer(each).view()
        pictures.append(view.draw(collection, camera).color.read())
        assert not view.errors
    assert pictures[0][..., 3].max() > 0.5
    assert psnr(*pictures) > 45


@pytest.fixture
def through(any_device):
    """A view's picture of some opaque grey discs on one spot, tilted 30° about y."""

    def through(name, count=1, **values):
        half = np.radians(15)
        cloud = Cloud(
            np.zeros((count, 3), "f4"),
            np.tile(np.float32([0.5, 0.5, 0.01]), (count, 1)),
            np.tile(np.float32([np.cos(half), 0, np.sin(half), 0]), (count, 1)),
            np.ones(count, "f4"),
            np.full((count, 1, 3), 0.1 / SH_C0, "f4"),
        )
        collection = Collection([(SplatData(any_device, cloud), Instance(np.eye(4)))])
        settings = Settings(modifiers=(uses.using(VIEWS[name], values, 0),))
        return Renderer(any_device).view().draw(collection, AHEAD, settings).color.read()

    return through


def test_views(through):
    assert through("depth", near=3, far=7)[20, 20, :3] == pytest.approx(0.75, abs=0.02)
    facing = 0.5 - 0.5 * np.array([0.5, 0, np.sqrt(0.75)])
    assert through("normals")[20, 20, :3] == pytest.approx(facing, abs=0.02)
    dot = through("centers")
    assert dot[20, 20, :3] == pytest.approx(0.6, abs=0.02)
    assert 1 <= (dot[..., 3] > 0.3).sum() <= 9
    assert through("overdraw", 20)[20, 20, 3] == pytest.approx(1 - 0.98**20, abs=0.01)
