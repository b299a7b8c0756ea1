"""Generators, modifiers and index lists."""

from dataclasses import replace

import numpy as np
import pytest
from reference import psnr, random_cloud, render

from splat_addon.cloud import SH_C0
from splat_addon.cloud.rows import take
from splat_addon.errors import ModifierError, SplatError
from splat_addon.render import (
    Blank,
    Collection,
    Generator,
    Instance,
    Look,
    Modifier,
    Renderer,
    Settings,
    SplatData,
    Subset,
    Table,
    bake,
)

CLOUD = random_cloud(500)
IDENTITY = np.eye(4)
SHEARED = np.array([[0, 0.2, 1.2, 0.3], [0, -0.9, 0, 0], [0.8, 0, 0.1, -0.2], [0, 0, 0, 1]])

MAPPING = """
uniform mat4 map;  // rows, as NumPy has them
Splat modify(Splat splat, Context context) {
  splat.position = (map * vec4(splat.position, 1.0)).xyz;
  splat.axes = mat3(map[0].xyz, map[1].xyz, map[2].xyz) * splat.axes;
  return splat;
}"""
TINT = Modifier("""
uniform vec3 color = vec3(1.0);
uniform float opacity[];
const float HALF = 0.5;
float mixed(float a) { return HALF + HALF * a; }
Splat modify(Splat splat, Context context) {
  splat.color *= color;
  splat.opacity *= opacity_length > 0 ? mixed(opacity_load(context.index)) : 1.0;
  return splat;
}""")
ROW = Generator("""
uniform float size = 0.05;
uniform vec4 places[];
Splat generate(Context context) {
  float share = float(context.index) / float(context.count);
  return Splat(places_load(context.index).xyz, mat3(size), vec3(share, 1.0, 0.2), 0.9);
}""")


def shown(device, pairs, camera, **settings):
    view = Renderer(device).view()
    picture = view.draw(Collection(pairs), camera, Settings(**settings)).color.read()
    return picture, view.errors


def tinted(cloud, color, factors=1.0):
    sh = cloud.sh * np.float32(color)
    sh[:, 0] += 0.5 * (np.float32(color) - 1) / SH_C0
    return replace(cloud, sh=sh, opacities=cloud.opacities * factors)


@pytest.mark.parametrize("space", ["OBJECT", "WORLD", "VIEW"])
def test_a_modifier_runs_in_its_space(any_device, camera, space):
    cloud, change = random_cloud(500, sh_degree=0), np.diag([1.2, 0.7, 1, 1])
    change[:3, 3] = 0.2, -0.1, 0.3
    view = np.eye(4)
    view[:3] = np.column_stack([camera.axes, -np.dot(camera.axes, camera.eye)])
    whole = {
        "OBJECT": SHEARED @ change,
        "WORLD": change @ SHEARED,
        "VIEW": np.linalg.inv(view) @ change @ view @ SHEARED,
    }[space]
    look = Look(modifiers=(Modifier(MAPPING, space)(map=change),))
    picture, _ = shown(
        any_device, [(SplatData(any_device, cloud), Instance(SHEARED, look))], camera
    )
    assert psnr(picture, render([(cloud, whole)], camera)) > 52


FAR_OUT = np.eye(4) + np.outer((1e5 + 0.3, -1e5, 7e4, 0), (0, 0, 0, 1))


@pytest.mark.parametrize("matrix", [FAR_OUT, np.diag([1.0, 1, 0, 1])], ids=["far out", "flat"])
@pytest.mark.parametrize("spaces", [["WORLD"], ["WORLD", "OBJECT"]], ids=str)
def test_what_a_modifier_leaves_alone_stays_exact(any_device, camera, matrix, spaces):
    data, camera = (
        SplatData(any_device, CLOUD),
        replace(camera, eye=tuple(camera.eye + matrix[:3, 3])),
    )
    look = Look(modifiers=tuple(Modifier(MAPPING, space)() for space in spaces))
    plain = shown(any_device, [(data, Instance(matrix))], camera)[0]
    assert psnr(shown(any_device, [(data, Instance(matrix, look))], camera)[0], plain) > 70
    assert np.array_equal(bake(any_device, CLOUD, matrix, look).positions, CLOUD.positions)


def test_a_chain_goes_back_and_forth_between_spaces(any_device, camera):
    cloud, change = random_cloud(300, sh_degree=0), np.diag([1.2, 0.7, 1, 1])
    change[:3, 3] = 0.2, -0.1, 0.3
    uses = (Modifier(MAPPING, space)(map=change) for space in ("WORLD", "OBJECT", "WORLD"))
    pair = SplatData(any_device, cloud), Instance(SHEARED, Look(modifiers=tuple(uses)))
    whole = change @ SHEARED @ change @ np.linalg.inv(SHEARED) @ change @ SHEARED
    assert psnr(shown(any_device, [pair], camera)[0], render([(cloud, whole)], camera)) > 52


def test_a_modifier_can_work_on_the_covariance(any_device, camera):
    soften = Modifier("""Gaussian modify(Gaussian splat, Context context) {
      splat.covariance += mat3(0.002); return splat; }""")
    pair = SplatData(any_device, CLOUD), Instance(IDENTITY, Look(modifiers=(soften(),)))
    softened = replace(CLOUD, scales=np.sqrt(CLOUD.scales**2 + 0.002))
    assert psnr(shown(any_device, [pair], camera)[0], render([(softened, IDENTITY)], camera)) > 52


@pytest.mark.parametrize("path", [("GPU", "TILES"), ("CPU", "QUADS")], ids=str)
def test_chains_tables_generators_and_subsets_sort_together(any_device, camera, path):
    rng, data = np.random.default_rng(0), SplatData(any_device, CLOUD)
    places, factors = rng.uniform(-1, 1, (60, 4)), rng.random(len(CLOUD))
    chosen = rng.permutation(len(CLOUD))[:200]
    twice = TINT(color=(1, 0.5, 0.5)), TINT(opacity=Table(factors))
    pairs = [
        (data, Instance(IDENTITY)),
        (Subset(any_device, data, chosen), Instance(SHEARED, Look(modifiers=twice))),
        (Blank(60), Instance(IDENTITY, Look(generator=ROW(places=Table(places))))),
    ]
    everywhere = (0.9, 1, 0.6)
    options = {"sorter": path[0], "rasterizer": path[1], "modifiers": (TINT(color=everywhere),)}
    picture, errors = shown(any_device, pairs, camera, **options)

    made = random_cloud(60, sh_degree=0)
    made.positions[:], made.scales[:], made.opacities[:] = places[:, :3], 0.05, 0.9
    made.sh[:, 0] = (np.column_stack([np.arange(60) / 60, [1] * 60, [0.2] * 60]) - 0.5) / SH_C0
    part = take(tinted(CLOUD, (1, 0.5, 0.5), np.float32(0.5 + factors / 2)), chosen)
    scans = [(CLOUD, IDENTITY), (part, SHEARED), (made, IDENTITY)]
    assert not errors
    assert psnr(picture, render([(tinted(c, everywhere), m) for c, m in scans], camera)) > 52


def test_the_context(device, camera):
    probe = Modifier("""Splat modify(Splat splat, Context context) {
      vec4 eye = context.world_from_object * vec4(context.view_origin, 1.0);
      eye = context.view_from_world * eye;
      vec3 ray = normalize(splat.position - context.view_origin);
      splat.position = context.view_origin;
      splat.color = vec3(length(eye.xyz), length(ray - context.view_direction), context.pixel_size);
      return splat; }""")
    doubled = np.diag([2.0, 2, 2, 1])
    baked = bake(device, CLOUD, doubled, Look(modifiers=(probe(),)), camera)
    colors = 0.5 + SH_C0 * baked.sh[:, 0]
    depths = (2 * CLOUD.positions - camera.eye) @ camera.axes[2]
    assert np.allclose(2 * baked.positions, camera.eye, atol=1e-5)
    assert np.allclose(colors[:, :2], 0, atol=1e-5)
    assert np.allclose(colors[:, 2], abs(depths) / camera.focal[0] / 2, atol=1e-5)


def test_only_a_new_chain_method_or_eye_count_compiles(device, camera):
    data, view = SplatData(device, CLOUD), Renderer(device).view()
    instance = Instance(IDENTITY, Look(modifiers=(TINT(),)))
    view.draw(Collection([(data, instance)]), camera)
    others = Subset(device, data, [1, 2]), SplatData(device, random_cloud(9, sh_degree=1))
    before = device.compiles, device.uploads

    again = Modifier(TINT.source)(color=(0, 1, 0), opacity=Table([1, 2]))
    instance.place(SHEARED, Look(1, 0.5, True, blur=1, defocus=0, sort_guard=1, modifiers=(again,)))
    collection = Collection([(each, instance) for each in (data, *others)])
    changes = {"key_bits": 16, "order": "DISTANCE", "max_deviation": 2, "least_alpha": 0.1}
    changes |= {"falloff": 0, "sh_degree": 0, "blur": 0, "defocus": 2, "sort_guard": 0.5}
    for name, value in changes.items():
        view.draw(collection, camera, Settings(**{name: value}))
    assert view.frames == 1 + len(changes)
    assert (device.compiles, device.uploads) == before


BROKEN = {
    "Splat modify(Splat splat, Context c) {\n /* a\n b */ splat.color = nope;\n return splat; }": (
        "line 3: .*nope"
    ),
    "uniform float a;\r\n\r\nSplat modify(Splat s, Context c) { if (a > (0.0) { } return s; }": (
        "line 3: "
    ),
    '\n#include "../errors.py"\nSplat modify(Splat s, Context c) { return s; }': (
        "line 2: there is no library"
    ),
    "#pragma read uint x\nSplat modify(Splat s, Context c) { return s; }": "line 1: #pragma",
    "Splat change(Splat s, Context c) { return s; }": "no function modify",
    "Splat modify(Splat s, Context c) { return s;": "mine",
    "Splat modify(Splat s) { return s; }": "mine",
}


@pytest.mark.parametrize(("source", "message"), BROKEN.items(), ids=range(len(BROKEN)))
def test_an_error_names_its_line_and_breaks_nothing_else(
    any_device, camera, capfd, source, message
):
    broken = Modifier(source, name="mine")
    look = Look(modifiers=(broken(), TINT(color=(1, 0.5, 0))))
    pairs = [
        (SplatData(any_device, CLOUD), Instance(IDENTITY, look)),
        (Blank(5), Instance(IDENTITY)),
    ]
    capfd.readouterr()
    picture, errors = shown(any_device, pairs, camera)
    assert psnr(picture, render([(tinted(CLOUD, (1, 0.5, 0)), IDENTITY)], camera)) > 52
    with pytest.raises(ModifierError, match=message) as caught:
        broken.check(any_device)
    assert errors == [str(caught.value)]
    assert capfd.readouterr().out == ""


def test_a_modifier_that_makes_nans_spoils_no_pixel(device, camera, rasterizer):
    spoil = Modifier("""uniform float nan;
    Splat modify(Splat s, Context c) {
      if (c.index == 0u) { s.position.x = nan; } if (c.index == 1u) { s.axes[0].x = nan; }
      if (c.index == 2u) { s.opacity = nan; } if (c.index == 3u) { s.color.r = nan; }
      return s; }""")
    pair = SplatData(device, CLOUD), Instance(IDENTITY, Look(modifiers=(spoil(nan=np.nan),)))
    for method in ("EWA", "HTGS"):
        picture, _ = shown(device, [pair], camera, rasterizer=rasterizer, projection=method)
        assert np.isfinite(picture).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [({"size": 1}, "no uniform named size"), ({"color": 1}, "vec3"), ({"opacity": [1]}, "Table")],
)
def test_wrong_values_are_refused(values, message):
    with pytest.raises(ModifierError, match=message):
        TINT(**values)


@pytest.mark.parametrize("holder", [Look, Settings])
def test_a_function_that_was_not_called_is_refused(holder):
    with pytest.raises(ModifierError, match="call it"):
        holder(modifiers=(TINT,))


def test_a_mask_picks_a_subset(device, camera):
    mask = CLOUD.opacities > 0.5
    pair = Subset(device, SplatData(device, CLOUD), mask), Instance(IDENTITY)
    expected = render([(take(CLOUD, np.flatnonzero(mask)), IDENTITY)], camera)
    assert psnr(shown(device, [pair], camera)[0], expected) > 52


def test_an_index_outside_the_data_is_refused(device):
    with pytest.raises(SplatError, match="outside"):
        Subset(device, SplatData(device, CLOUD), [0, len(CLOUD)])


def test_baking_gives_the_same_picture_and_keeps_what_is_untouched(any_device, camera):
    stretch = Modifier(MAPPING, "WORLD")(map=np.diag([1.3, 1, 1, 1]))
    flat = random_cloud(500, sh_degree=0)
    for cloud, use in ((CLOUD, TINT(color=(1, 0.5, 0.2))), (flat, stretch)):
        look = Look(modifiers=(use,))
        baked = bake(any_device, cloud, SHEARED, look)
        pair = SplatData(any_device, cloud), Instance(SHEARED, look)
        assert psnr(shown(any_device, [pair], camera)[0], render([(baked, SHEARED)], camera)) > 52
        assert np.array_equal(baked.scales, cloud.scales) == (cloud is CLOUD)
