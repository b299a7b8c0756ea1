import gc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reference import psnr, random_cloud, render

from splat_addon import formats
from splat_addon.cloud.merge import areas
from splat_addon.cloud.rows import joined, take
from splat_addon.cloud.tree import CHUNK, build_tree
from splat_addon.render import (
    Blank,
    Camera,
    Collection,
    Instance,
    Look,
    Modifier,
    Renderer,
    Settings,
    SplatData,
    Subset,
    Table,
    stereo_pair,
)
from splat_addon.render.detail import Cutter, plant
from splat_addon.render.detail.trees import trees


def ground(count, opacity=0.8):
    """A patterned square from -1 to 1 in x and z."""
    cloud = random_cloud(count, sh_degree=1, size=1.2 / count**0.5)
    cloud.positions[:, 1] *= 0.002
    cloud.sh[:, 0] = np.sin(4 * cloud.positions[:, [0, 2, 0]] + (0, 1, 2))
    cloud.opacities[:] = opacity
    return replace(cloud, antialiased=True)


class Scan:
    def __init__(self, device, cloud):
        self.cloud, self.tree, self.data = cloud, build_tree(cloud), SplatData(device, cloud)
        plant(device, self.data, self.tree)

    def cloud_of(self, source):
        if source is self.data:
            return self.cloud
        of = self.cloud if source.data is self.data else self.tree.nodes
        return take(of, source.indices.read(source.count).astype(np.intp))

    def shown(self, cut, instance):
        return joined([self.cloud_of(source) for source, each in cut.pairs if each is instance])


def at(x, z, scale=1, **look):
    matrix = np.diag([scale, scale, scale, 1.0])
    matrix[[0, 2], 3] = x, z
    return Instance(matrix, Look(antialiased=True, **look))


def looking(eye, target=(0, 0, 0), size=(96, 64)):
    return Camera.look_at(eye, target, (0, -1, 0), 35, size)


def counts(cut, instances):
    return [sum(x.count for x, each in cut.pairs if each is one) for one in instances]


@pytest.fixture
def scan(device):
    return Scan(device, ground(5 * CHUNK + 7, opacity=0.02))


places = st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.floats(0.2, 3))


@settings(max_examples=15, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(places, min_size=1, max_size=12), st.floats(0.01, 0.99), st.booleans())
def test_a_cut_shows_every_splat_once_within_the_budget(device, scan, placed, share, orthographic):
    """A node drawn with its descendant would add to the weight, and a gap would take from it."""
    instances = [at(*place) for place in placed]
    whole = Collection((scan.data, each) for each in instances)
    camera = replace(looking((1, -1, -3)), orthographic=orthographic)
    budget = int(share * whole.count)
    cut = Cutter(device).cut(whole, camera, budget)
    assert 0.45 * budget < cut.count <= budget

    def moments(cloud):
        weights = cloud.opacities.astype(float) * areas(cloud.scales)
        return [weights.sum(), *np.average(cloud.positions, 0, weights)]

    for instance in instances:
        assert moments(scan.shown(cut, instance)) == pytest.approx(moments(scan.cloud), 1e-4, 1e-5)


@pytest.mark.parametrize("sorter", ["GPU", "CPU"])
def test_a_cut_draws_as_its_splats_do(any_device, sorter, rasterizer):
    scan, instance = Scan(any_device, ground(CHUNK + 900)), at(0, 0)
    camera = looking((0.3, -0.4, -1.2))
    whole = Collection([(scan.data, instance)])
    cut = Cutter(any_device).cut(whole, camera, whole.count - 100)
    assert {source.data for source in cut.groups} == {scan.data, trees[scan.data].nodes}
    picture = Renderer(any_device).view().draw(cut, camera, Settings(sorter, rasterizer))
    expected = render([(scan.shown(cut, instance), np.eye(4))], camera)
    assert psnr(picture.color.read(), expected) > 45


def test_detail_goes_to_what_is_near_large_and_in_view(device, scan):
    instances = near, _far, _large, _behind = at(0, 0), at(0, 20), at(0, 20, 5), at(0, -8)
    whole = Collection((scan.data, each) for each in instances)
    cut = Cutter(device).cut(whole, looking((0, -1, -4)), len(scan.cloud))
    of_near, of_far, of_large, of_behind = counts(cut, instances)
    assert min(of_near, of_large) > 8 * of_far
    assert 0 < of_behind < of_far

    alone = Collection([(scan.data, near)])
    cut = Cutter(device).cut(alone, looking((0, -0.2, -1.3)), len(scan.cloud) // 4)
    assert (scan.shown(cut, near).positions[:, 2] < 0).mean() > 0.7

    panorama = replace(looking((0, -1, -4)), panorama="EQUIRECTANGULAR")
    cut = Cutter(device).cut(whole, panorama, len(scan.cloud))
    of_near, of_far, _, of_behind = counts(cut, instances)
    # The budget can end between a step of one and the same step of the other.
    assert abs(of_behind - of_near) <= CHUNK // 2
    assert of_behind > 8 * of_far


def test_thousands_of_instances_share_a_few_lists(device, scan):
    whole = Collection((scan.data, at(2 * x, 2 * z)) for x in range(-50, 50) for z in range(100))
    assert whole.count > device.most_splats
    cut = Cutter(device).cut(whole, looking((0, -2, -3)), 2_000_000)
    assert 1_900_000 < cut.count <= 2_000_000
    assert len(cut.groups) < 50
    assert {each for _, each in cut.pairs} == {each for _, each in whole.pairs}


def test_a_cut_is_made_again_only_when_it_must_be(device, scan):
    near, far = at(0, 0), at(0, 20)
    whole, cutter = Collection([(scan.data, near), (scan.data, far)]), Cutter(device)
    assert cutter.cut(whole, looking((0, -1, -3)), whole.count) is whole
    first = cutter.cut(whole, looking((0, -1, -3)), 9000, moving=True)
    compiles = device.compiles
    assert cutter.cut(whole, looking((0.02, -1, -3)), 9000, moving=True) is first
    turned = cutter.cut(whole, looking((0, -1, 23), (0, 0, 20)), 9000, moving=True)
    assert counts(turned, [far]) > counts(turned, [near])
    far.place(at(0, -40).matrix)
    moved = cutter.cut(whole, looking((0, -1, 23), (0, 0, 20)), 9000, moving=True)
    assert counts(moved, [far]) < counts(moved, [near])
    left, right = stereo_pair(looking((-0.5, -1, -2)), looking((0.5, -1, -2)))
    assert cutter.cut(whole, left, 9000) is cutter.cut(whole, right, 9000)
    assert device.compiles == compiles


def test_what_has_no_tree_is_thinned_and_generated_splats_stay(device, scan):
    cloud = ground(6000)
    bare, blank, cutter = SplatData(device, cloud), Blank(500), Cutter(device)
    whole = Collection([(scan.data, at(0, 0)), (bare, at(2, 0)), (blank, at(0, 0))])
    assert cutter.missing(whole) == [bare]
    cut = cutter.cut(whole, looking((0, -1, -3)), 5000)
    (thinned,) = (x for x in cut.groups if isinstance(x, Subset) and x.data is bare)
    assert thinned.indices.read(thinned.count).tolist() == list(range(0, 6000, 3))
    assert blank in cut.groups
    assert cut.count <= 5000

    plant(device, bare, build_tree(cloud))
    assert cutter.missing(whole) == []
    cut = cutter.cut(whole, looking((0, -1, -3)), 5000)
    assert any(getattr(x, "data", None) is trees[bare].nodes for x in cut.groups)


def test_a_table_by_index_never_meets_merged_splats(device, scan):
    lookup = Modifier("""uniform float marks[];
        Splat modify(Splat s, Context context) { s.opacity = marks_load(context.index); return s; }
    """)
    instance, cutter = at(0, 0), Cutter(device)
    whole = Collection([(scan.data, instance)])

    def drawn_from():
        return {source.data for source in cutter.cut(whole, looking((0, -1, -3)), 2000).groups}

    assert drawn_from() == {trees[scan.data].nodes}
    instance.place(np.eye(4), Look(modifiers=(lookup(marks=Table([1, 0])),)))
    assert drawn_from() == {scan.data}


@pytest.mark.filterwarnings("error")
def test_broken_matrices_and_invisible_scans_spoil_nothing(device, scan):
    unseen = Scan(device, ground(3000, opacity=0))
    good, broken = at(0, 0), [at(np.nan, 0), at(0, 0, 0), at(np.inf, 0)]
    pairs = [(scan.data, each) for each in (good, *broken)] + [(unseen.data, good)]
    cut = Cutter(device).cut(Collection(pairs), looking((0, -1, -3)), 12_000)
    assert 9000 < counts(cut, [good])[0] <= cut.count <= 12_000


def test_a_tree_is_freed_with_its_data(device):
    gc.collect()
    before = device.nbytes
    scan, cutter = Scan(device, ground(3000)), Cutter(device)
    cutter.cut(Collection([(scan.data, at(0, 0))]), looking((0, -1, -3)), 500)
    assert device.nbytes > before + 2 * 3000 * 48
    del scan, cutter
    assert device.nbytes == before


def test_a_quarter_of_a_real_scan_gives_35_db(device, shared):
    scan = Scan(device, formats.read(shared / "corpus/scenes/bonsai/bonsai.sog"))
    whole, view = Collection([(scan.data, Instance(np.eye(4)))]), Renderer(device).view()
    camera = Camera.look_at((0.3, -1.2, -0.3), (-0.28, 0.4, 2.55), (0, -1, 0), 28, (320, 180))
    cut = Cutter(device).cut(whole, camera, whole.count // 4)
    assert psnr(*(view.draw(each, camera).color.read() for each in (whole, cut))) > 35


def test_the_manuals_example(tmp_path, monkeypatch, request):
    page = (request.config.rootpath / "docs/detail.md").read_text()
    monkeypatch.chdir(tmp_path)
    formats.write("garden.ply", random_cloud(500))
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert len(formats.read("small.ply")) == 125
    assert 700 < names["cut"].count <= 1000
    assert names["pixels"][..., 3].mean() > 0.1
