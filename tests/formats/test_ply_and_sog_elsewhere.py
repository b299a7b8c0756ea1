"""Our PLY, compressed PLY and SOG open in Blender's own importer and in splat-transform."""

import shutil
import subprocess
from dataclasses import replace

import bpy
import numpy as np
import pytest
from reference import random_cloud
from scan_files import assert_same_splats

from splat_addon import formats
from splat_addon.scene import storage

CLOUD = random_cloud(300)
KINDS = {
    "plain": CLOUD,
    "antialiased": replace(random_cloud(300, sh_degree=0), antialiased=True),
    "flat": replace(CLOUD, scales=CLOUD.scales * np.float32([1, 1, 0])),
    "survey": replace(CLOUD, offset=(3000, 0, 0), extras={"label": np.ones(300, "u1")}),
}


def assert_same_but_for_thickness(theirs, ours):
    places = [cloud.positions + np.array(cloud.offset) for cloud in (theirs, ours)]
    np.testing.assert_allclose(*places, 1e-6, 1e-5)
    assert (theirs.scales[ours.scales == 0] < 1e-3).all()
    scales = [np.where(ours.scales == 0, np.float32(1e-9), x.scales) for x in (theirs, ours)]
    assert_same_splats(
        replace(theirs, positions=ours.positions, scales=scales[0]), replace(ours, scales=scales[1])
    )


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="Blender imports splats from 5.3 on")
@pytest.mark.parametrize("kind", KINDS)
def test_in_blender(tmp_path, kind):
    formats.write(tmp_path / "scan.ply", KINDS[kind])
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "scan.ply"))
    data = bpy.context.active_object.data
    assert data.type == "GAUSSIAN_SPLAT"
    assert_same_but_for_thickness(storage.load(data), KINDS[kind])


@pytest.mark.skipif(not shutil.which("splat-transform"), reason="needs splat-transform on the PATH")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["a.ply", "a.compressed.ply", "a.sog"])
def test_in_splat_transform(tmp_path, name, kind):
    formats.write(tmp_path / name, KINDS[kind])
    subprocess.run(["splat-transform", "-q", name, "b.ply"], cwd=tmp_path, check=True)
    assert_same_but_for_thickness(*(formats.read(tmp_path / each) for each in ("b.ply", name)))
