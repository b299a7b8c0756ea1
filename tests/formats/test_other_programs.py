"""What we write opens in Blender's own importers and in splat-transform."""

import shutil
import subprocess

import bpy
import numpy as np
import pytest
from codec_files import LUF, RFU, RUB, assert_placed, without_harmonics
from reference import random_cloud

from splat_addon import formats
from splat_addon.cloud import Cloud

CLOUD = random_cloud(100)


def values(data, name, key, width):
    array = np.empty((len(data.points), width), "f4")
    data.attributes[name].data.foreach_get(key, array.ravel())
    return array


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="Blender imports splats from 5.3 on")
@pytest.mark.parametrize("degree", [0, 3])
@pytest.mark.parametrize(
    ("suffix", "operator", "heading", "within"),
    [
        ("spz", "wm.spz_import", np.eye(4), (0.02, 0.08)),
        ("usdc", "wm.usd_import", np.eye(4), ()),
        # Blender has glTF's front on the other side.
        ("glb", "import_scene.gltf", RUB @ LUF, ()),
    ],
)
def test_in_blender(tmp_path, suffix, operator, heading, within, degree):
    cloud, path = random_cloud(100, sh_degree=degree), tmp_path / f"scan.{suffix}"
    formats.write(path, cloud)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    group, name = operator.split(".")
    getattr(getattr(bpy.ops, group), name)(filepath=str(path))
    bpy.context.view_layer.update()
    [obj] = [obj for obj in bpy.data.objects if obj.type == "POINTCLOUD"]
    data = obj.data
    assert data.type == "GAUSSIAN_SPLAT"
    base = values(data, "radiance:base", "vector", 4)
    rest = [values(data, f"radiance:sh_{n}", "vector", 3) for n in range(cloud.sh.shape[1] - 1)]
    theirs = Cloud(
        positions=values(data, "position", "vector", 3),
        scales=values(data, "scale", "vector", 3),
        rotations=values(data, "rotation", "value", 4),
        opacities=base[:, 3],
        sh=np.stack([base[:, :3], *rest], axis=1),
    )
    assert_placed(cloud, theirs, heading @ RFU @ np.array(obj.matrix_world), *within)


@pytest.mark.skipif(not shutil.which("splat-transform"), reason="needs splat-transform on the PATH")
@pytest.mark.parametrize(
    ("suffix", "stored", "axes", "within"),
    [
        # It takes an SPZ's values as they are.
        ("spz", CLOUD, RUB, (0.02, 0.08)),
        ("splat", without_harmonics(CLOUD), np.eye(4), (0.003, 0.04)),
        ("glb", CLOUD, np.eye(4), ()),
    ],
)
def test_in_splat_transform(tmp_path, suffix, stored, axes, within):
    formats.write(tmp_path / f"a.{suffix}", stored)
    subprocess.run(["splat-transform", "-q", f"a.{suffix}", "b.ply"], cwd=tmp_path, check=True)
    assert_placed(formats.read(tmp_path / "b.ply"), stored, axes, *within)
