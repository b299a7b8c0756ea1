"""Each read starts a process, so each file tries several things."""

from dataclasses import replace

import numpy as np
import pytest
from codec_files import RFU, RUB, assert_placed, usd_field, usda
from reference import random_cloud
from scan_files import refusal, save_folder, save_zip

from splat_addon import formats
from splat_addon.cloud.rows import window

CLOUD = random_cloud(10, sh_degree=2)
PART = usda(usd_field(CLOUD), 'defaultPrim = "Field"')
SCENE = usda(
    """
    def Xform "Turned" {
        double3 xformOp:translate.timeSamples = {5: (1, 2, 3), 9: (0, 0, 0)}
        float xformOp:rotateZ = 90
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ"]
        def "Referenced" (references = [@parts/0.usd@, @look.mtlx@]) {}
        def Xform "Instance" (instanceable = true; payload = @./parts/group.usda@</Group>) {}
    }
    def "Hidden" (references = @parts/0.usd@) {
        token visibility = "invisible"
    }
    def PointInstancer "Scatter" {
        point3f[] positions = [(7, 0, 0), (8, 0, 0)]
        int[] protoIndices = [0, 0]
        int64[] invisibleIds = [0]
        rel prototypes = </Scatter/Seed>
        def "Seed" (references = @parts/0.usd@) {}
    }
    def Mesh "Floor" {}
    """,
    'upAxis = "Z"',
)
FILES = {
    "scene.usda": SCENE,
    "parts/group.usda": usda('def "Group" {\n def "Own" (references = @0.usd@) {}\n}'),
    "parts/0.usd": PART,
}


@pytest.mark.parametrize("packaged", [False, True])
def test_a_composed_stage(tmp_path, packaged):
    if packaged:
        read = formats.read(save_zip(tmp_path / "misnamed [1].sog", FILES))
    else:
        read = formats.read(save_folder(tmp_path, FILES) / "scene.usda")
    turned = np.array([[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1.0]])
    scattered = np.c_[np.eye(4, 3), [8, 0, 0, 1]]
    assert (len(read), read.notices) == (30, ("Only its splats were read, and not its 1 mesh.",))
    for start, matrix in (0, turned), (10, turned), (20, scattered):
        assert_placed(window(read, slice(start, start + 10)), CLOUD, RFU @ matrix)


def test_halves_defaults_and_clips(tmp_path):
    save_folder(tmp_path, {"clip.usda": PART})
    field = """def ParticleField3DGaussianSplat "Field" (clips = {dictionary default = {
            asset[] assetPaths = [@../clip.usda@]
            double2[] active = [(0, 0)]
            string primPath = "/Field"
        }}) {
        point3h[] positionsh.timeSamples = {3: [(1, 2, 3), (4, 5, 6)]}
        quath[] orientationsh = [(0, 1, 0, 0), (0, 2, 0, 0), (9, 9, 9, 9)]
        float[] opacities = [0.5]
    }"""
    read = formats.read(save_folder(tmp_path, {"in/a.ply": usda(field)}) / "in/a.ply")
    assert read.positions.tolist() == (np.array([[1, 2, 3], [4, 5, 6]]) @ RUB[:3, :3]).tolist()
    assert abs(read.rotations).tolist() == [[1, 0, 0, 0]] * 2
    assert (read.scales == 1).all() and (read.opacities == 1).all() and not read.sh.any()
    assert ["too few" in read.notices[0], "clips" in read.notices[1]] == [True, True]


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (usda("", "subLayers = [@../part.usda@]"), "outside the scan's folder"),
        (
            usda("""def "A" (variants = {string v = "x"}; variantSets = "v") {
                variantSet "v" = {"x" (payload = @OUTSIDE@) {}}
            }"""),
            "outside the scan's folder",
        ),
        (usda('def "A" (references = @gone.usd@) {}'), "gone.usd is missing"),
        (usda('def Mesh "A" {}'), "no splats"),
        (PART[:300], "a.usda is damaged or cut off: line"),
    ],
    ids=["sublayer", "variant", "missing", "mesh", "cut"],
)
def test_refusals(tmp_path, console, layer, cause):
    layer = layer.replace(b"OUTSIDE", bytes(tmp_path / "part.usda"))
    save_folder(tmp_path, {"part.usda": PART, "in/a.usda": layer})
    assert cause in refusal(tmp_path / "in/a.usda")
    assert console() == ""


def test_writing_loses_nothing(tmp_path):
    cloud = replace(CLOUD, antialiased=True, offset=(500_000.0, -30.0, 4e6))
    assert formats.write(tmp_path / "a.USDZ", cloud) == ()
    read = formats.read(tmp_path / "a.USDZ")
    assert (read.antialiased, read.offset) == (True, cloud.offset)
    assert_placed(read, cloud, np.c_[np.eye(4, 3), [*cloud.offset, 1]], 1e-6)
