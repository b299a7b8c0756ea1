from dataclasses import replace

import numpy as np
import pytest
from codec_files import KHR, LUF, Gltf, assert_placed, gltf_columns
from reference import random_cloud, rotation_matrices
from scan_files import C0, refusal

from splat_addon import formats
from splat_addon.cloud.rows import take, window
from splat_addon.formats.gltf.container import GltfFile

CLOUD = random_cloud(20)


def plain(columns=None, **options):
    gltf = Gltf()
    return gltf, gltf.mesh(columns or gltf_columns(CLOUD), **options)


def shifted(*translation):
    return np.c_[np.eye(4, 3), [*translation, 1]]


def test_the_three_containers(save):
    gltf, _ = plain(padding=8)
    save(gltf.binary, "my scan.bin")
    for content in (gltf.glb(), gltf.text(), gltf.text("./my%20scan.bin")):
        read = formats.read(save(content, "misnamed.ply"))
        assert_placed(read, CLOUD, LUF)
        assert (read.notices, read.antialiased) == ((), False)


def test_nodes_place_each_use(save):
    gltf, _ = plain()
    packed = replace(random_cloud(20, seed=1, sh_degree=1), antialiased=True)
    gltf.spz_mesh(packed)
    gltf.json["meshes"].append({"primitives": [{"attributes": {"POSITION": 0}}]})
    parent = shifted(1, 2, 3)
    parent[:3, :3] = 2 * rotation_matrices(np.array([[0.8, 0.2, -0.4, 0.4]]))[0]
    mirror = shifted(0, 5, 0) @ np.diag([-1, 1, 1, 1])
    pose = {"translation": [1, 2, 3], "rotation": [0.2, -0.4, 0.4, 0.8], "scale": [2, 2, 2]}
    gltf.json["nodes"] = [
        {"mesh": 0, "children": [1, 2, 3], **pose},
        {"mesh": 0, "matrix": mirror.T.ravel().tolist()},
        {"mesh": 1},
        {"mesh": 2},
        {"mesh": 0},
    ]
    gltf.json |= {"scenes": [{"nodes": [4]}, {"nodes": [0]}], "scene": 1}
    read = formats.read(save(gltf.glb()))
    assert (len(read), read.notices) == (60, ("Only its splats were read, and not its 1 mesh.",))
    assert_placed(window(read, slice(20)), CLOUD, LUF @ parent)
    assert_placed(window(read, slice(20, 40)), CLOUD, LUF @ parent @ mirror)
    assert_placed(window(read, slice(40, 60)), packed, LUF @ parent, 0.02, 0.08)


def test_gpu_instances(save):
    gltf, _ = plain()
    attributes = {"TRANSLATION": gltf.accessor(np.float32([[0, 0, 0], [4, 0, 0]]))}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    gltf.json["nodes"] = [{"mesh": 0, "extensions": instancing}]
    read = formats.read(save(gltf.glb()))
    assert_placed(window(read, slice(20, None)), CLOUD, LUF @ shifted(4, 0, 0))


def test_a_place_on_the_globe_becomes_the_offset(save):
    gltf, _ = plain()
    place = [4_200_000.25, 170_000.125, 4_780_000.0625]
    gltf.json["nodes"] = [{"mesh": 0, "translation": place}]
    assert_placed(formats.read(save(gltf.glb())), CLOUD, LUF @ shifted(*place))


def test_integers_sparse_values_and_indices(save):
    columns = gltf_columns(CLOUD)
    columns[f"{KHR}:ROTATION"] = np.rint(32767 * columns[f"{KHR}:ROTATION"]).astype("i2")
    columns[f"{KHR}:OPACITY"] = np.rint(65535 * CLOUD.opacities).astype("u2")
    columns["POSITION"] = CLOUD.positions * np.float32(np.arange(20) % 7 > 0)[:, None]
    gltf, primitive = plain(columns)
    gltf.json["accessors"][0]["sparse"] = {
        "count": 3,
        "indices": {"bufferView": gltf.view(bytes([0, 7, 14])), "componentType": 5121},
        "values": {"bufferView": gltf.view(CLOUD.positions[::7].tobytes())},
    }
    picks = np.array([14, 3, 0, 19])
    primitive["indices"] = gltf.accessor(picks.astype("u4"))
    assert_placed(formats.read(save(gltf.glb())), take(CLOUD, picks), LUF)


def test_an_early_draft(save):
    cloud = random_cloud(20, sh_degree=0)
    gltf, _ = plain(
        {
            "POSITION": cloud.positions,
            "COLOR_0": np.c_[0.5 + C0 * cloud.sh[:, 0], cloud.opacities],
            "_ROTATION": np.roll(cloud.rotations, -1, axis=1),
            "_SCALE": np.log(cloud.scales),
        }
    )
    assert_placed(formats.read(save(gltf.glb())), cloud, LUF)


def test_linear_colour(save):
    cloud = random_cloud(1, sh_degree=0)
    cloud.sh[0, 0] = (np.array([0.002, 0.21404, 1]) - 0.5) / C0
    gltf, primitive = plain(gltf_columns(cloud))
    primitive["extensions"][KHR]["colorSpace"] = "lin_rec709_display"
    read = formats.read(save(gltf.glb()))
    assert 0.5 + C0 * read.sh[0, 0] == pytest.approx([0.02584, 0.5, 1], abs=1e-4)
    assert "linear" in read.notices[0]


@pytest.mark.parametrize(
    "uri", ["../a.bin", "%2e%2e/a.bin", "..\\a.bin", "link.bin", "{}", "file://{}"]
)
def test_a_buffer_outside_the_folder(tmp_path, uri):
    gltf, _ = plain()
    (tmp_path / "a.bin").write_bytes(gltf.binary)
    (tmp_path / "scan").mkdir()
    (tmp_path / "scan/link.bin").symlink_to(tmp_path / "a.bin")
    (tmp_path / "scan/a.gltf").write_bytes(gltf.text(uri.format(tmp_path / "a.bin")))
    assert "outside the scan's folder" in refusal(tmp_path / "scan/a.gltf")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda doc: doc.update(nodes=[{"children": [0]}], scenes=[{"nodes": [0]}]), "a tree"),
        (lambda doc: doc.update(nodes=[{"mesh": 0, "rotation": [0] * 4}]), "not a finite"),
        (lambda doc: doc.update(meshes=[]), "no splats"),
        (lambda doc: doc["accessors"][0].update(count=2**40), "cut off"),
        (lambda doc: doc["accessors"][1].update(count=19), "differ in length"),
        (lambda doc: doc["accessors"][0].pop("bufferView"), "no positions"),
        (lambda doc: doc["meshes"][0]["primitives"][0]["attributes"].pop(f"{KHR}:SCALE"), "SCALE"),
        (
            lambda doc: doc["bufferViews"][0].update(extensions={"EXT_meshopt_compression": {}}),
            "meshopt",
        ),
    ],
)
def test_refusals(save, damage, cause):
    gltf, _ = plain()
    damage(gltf.json)
    assert cause in refusal(save(gltf.glb()))


def test_a_missing_buffer_is_named(save):
    assert "gone.bin is missing" in refusal(save(plain()[0].text("gone.bin")))


def test_writing_loses_nothing(tmp_path):
    cloud = replace(random_cloud(20_000), antialiased=True, offset=(500_000.0, -30.0, 4e6))
    assert formats.write(tmp_path / "a.glb", cloud) == ()
    read = formats.read(tmp_path / "a.glb")
    assert (read.antialiased, read.offset) == (True, cloud.offset)
    accessor, stored = (
        GltfFile(tmp_path / "a.glb").json["accessors"][0],
        cloud.positions @ LUF[:3, :3],
    )
    assert [accessor["min"], accessor["max"]] == [stored.min(0).tolist(), stored.max(0).tolist()]
    for name in ("positions", "scales", "opacities", "sh"):
        np.testing.assert_array_equal(getattr(read, name), getattr(cloud, name))
    assert_placed(
        window(read, slice(-9, None)), window(cloud, slice(-9, None)), shifted(*cloud.offset)
    )
