"""Reads seeded mutations of generated scans. The only outcomes are a sound Cloud and our own error.

The tests run a few hundred of each kind. For more, or to repeat a failure:

    PYTHONPATH=. python tests/fuzzing.py FIRST_SEED COUNT [KIND ...]
"""

import copy
import faulthandler
import gzip
import json
import re
import resource
import sys
import traceback
import warnings
import zipfile
from collections import Counter
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from codec_files import Gltf, gltf_columns, ksplat_bytes, splat_bytes, spz_bytes, usd_field, usda
from reference import random_cloud
from scan_files import (
    compressed_elements,
    ply_bytes,
    ply_columns,
    save_folder,
    save_zip,
    sog_files,
    under,
)

from splat_addon import formats
from splat_addon.errors import SplatFileError

MAX_BYTES, MAX_SECONDS = 1 << 30, 60
"""For one case, of memory and on the clock."""
CLOUD = random_cloud(6, sh_degree=1)
INTEGERS = [
    0,
    1,
    2,
    3,
    4,
    5,
    7,
    255,
    256,
    65535,
    10**6,
    10**8,
    2**31 - 1,
    2**32 - 1,
    2**53,
    2**64 - 1,
]
VALUES = [*INTEGERS, -1, 0.5, 1e39, 1e308, 10**400, float("nan"), float("inf"), True, None]
VALUES += ["", ".", "..", "a\0", "\ud800", "x\n" * 200, "data:", "//[", [], {}, [[]], [0] * 16]
WORDS = [b"nan", b"-inf", b"1e999", b"-1", b"list", b"double", b"uchar", b"vertex", b"\xff", b""]


def mutated(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        # Headers are short, and at the start. The .ksplat's second one is at 4096.
        anywhere = rng.randrange(len(content) + 1)
        start = rng.choice([anywhere, anywhere, rng.randrange(48), 4096 + rng.randrange(44)])
        start = start if start < len(content) else anywhere
        match rng.randrange(6):
            case 0:
                content[start : start + 1] = rng.randbytes(1)
            case 1:
                start -= start % 4
                content[start : start + 4] = (rng.choice(INTEGERS) % 2**32).to_bytes(4, "little")
            case 2:
                length = rng.choice([1, 4, 40, 10**6])
                content[start : start + length] = rng.randbytes(rng.choice([0, min(length, 40)]))
            case 3:
                content[start:start] = content[anywhere : anywhere + rng.choice([4, 40, 400])]
            case _:
                words = [word.span() for word in re.finditer(rb"[\w.-]+", content)] or [(0, 0)]
                new = rng.choice([rng.choice(WORDS), b"%d" % rng.choice(INTEGERS)])
                content[slice(*rng.choice(words))] = new
    return bytes(content)


def mutated_tree(rng, document):
    root = [copy.deepcopy(document)]
    for _ in range(rng.choice([1, 1, 2])):
        places = list(_places(root))
        parent, key = rng.choice(places)
        other, other_key = rng.choice(places)
        if isinstance(parent, dict) and rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(rng.choice([*VALUES, *[other[other_key]] * 8]))
    return root[0]


def _places(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent))[:8]:
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])


def mutated_member(rng, files):
    indexes = [name for name in files if name.endswith(".json")]
    name = rng.choice(rng.choice([indexes, indexes, list(files)]))
    return files | {name: (mutated_tree if name in indexes else mutated)(rng, files[name])}


def _write(path, content):
    path.write_bytes(content)
    return path


def whole(name, samples, rng, folder):
    return _write(folder / name, mutated(rng, rng.choice(samples)))


def spz_inside(rng, folder):
    tag = bytes.fromhex("0300bead0400000006000000")
    plain = gzip.decompress(spz_bytes(CLOUD, rng.choice([1, 2, 3]), rng.choice([b"", tag])))
    return _write(folder / "a.spz", gzip.compress(mutated(rng, plain), 1))


@cache
def sog(version):
    return sog_files(CLOUD, version)


def sog_zip(rng, folder):
    compression = rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
    path = save_zip(folder / "a.sog", sog(2), compression)
    return _write(path, mutated(rng, path.read_bytes()))


def sog_inside(rng, folder):
    return save_zip(folder / "a.sog", mutated_member(rng, sog(rng.choice([1, 2, 3]))))


def streamed_sog(rng, folder):
    leaves = [{"lods": {"0": {"file": 0, "offset": start, "count": 3}}} for start in (0, 3)]
    index = {"version": 1, "filenames": ["0/meta.json"], "environment": "0/meta.json"}
    index |= {"model": "antialiased", "tree": {"children": leaves}}
    files = {"lod-meta.json": mutated_tree(rng, index), **under("0/", sog(2))}
    return save_folder(folder / "streamed", files)


@cache
def gltf_scene():
    gltf = Gltf()
    primitive = gltf.mesh(gltf_columns(CLOUD), padding=4)
    primitive["indices"] = gltf.accessor(np.uint32([3, 1, 0]))
    gltf.spz_mesh(CLOUD)
    sparse = {"bufferView": gltf.view(b"\1"), "componentType": 5121}
    gltf.json["accessors"][2]["sparse"] = {
        "count": 1,
        "indices": sparse,
        "values": {"bufferView": 0},
    }
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}
    gltf.json["nodes"] = [
        {"mesh": 0, "children": [1], "rotation": [0, 1, 0, 0], "scale": [1, 2, 3]},
        {"mesh": 1, "matrix": np.eye(4).ravel().tolist(), "extensions": instancing},
    ]
    gltf.json |= {"scene": 0, "scenes": [{"nodes": [0]}]}
    return gltf


def gltf_inside(rng, folder):
    (folder / "a.bin").write_bytes(gltf_scene().binary)
    document = mutated_tree(rng, gltf_scene().document(rng.choice([None, "a.bin"])))
    return _write(folder / "a.gltf", json.dumps(document).encode())


def usd_written(name, rng, folder):
    if not (sample := folder / f"whole {name}").exists():
        formats.write(sample, CLOUD)
    return _write(folder / name, mutated(rng, sample.read_bytes()))


def _plys():
    columns = ply_columns(CLOUD) | {"x": CLOUD.positions[:, 0].astype("f8") + 1e6}
    columns |= {"filter_3D": CLOUD.opacities, "label": np.arange(6, dtype="u1")}
    elements = {"camera": {"fx": np.ones(2, "f4")}, "vertex": columns}
    encodings = "ascii", "binary_little_endian", "binary_big_endian"
    faces = b"element face 1\nproperty list uchar int corners\nelement vertex"
    plain = ply_bytes({"vertex": ply_columns(CLOUD)})
    listed = plain.replace(b"element vertex", faces).replace(b"header\n", b"header\n\1" + bytes(4))
    return [plain, listed, *(ply_bytes(elements, encoding) for encoding in encodings)]


_POSE = 'float3 xformOp:scale = (1, 2, 3)\nuniform token[] xformOpOrder = ["xformOp:scale"]'
_STAGE = usd_field(CLOUD, more=_POSE) + 'def "Copy" (instanceable = true; references = </Field>) {}'
KINDS = {
    "ply": partial(whole, "a.ply", _plys()),
    "compressed_ply": partial(whole, "a.ply", [ply_bytes(compressed_elements(CLOUD))]),
    "sog_zip": sog_zip,
    "sog_inside": sog_inside,
    "streamed_sog": streamed_sog,
    "spz": partial(whole, "a.spz", [spz_bytes(CLOUD, version) for version in (3, 4, 4)]),
    "spz_inside": spz_inside,
    "splat": partial(whole, "a.splat", [splat_bytes(CLOUD)]),
    "ksplat": partial(whole, "a.ksplat", [ksplat_bytes([CLOUD] * 2, level) for level in range(3)]),
    "glb": partial(whole, "a.glb", [gltf_scene().glb()]),
    "gltf_inside": gltf_inside,
    "usda": partial(whole, "a.usda", [usda(_STAGE, 'upAxis = "Z"')]),
    "usdc": partial(usd_written, "a.usdc"),
    "usdz": partial(usd_written, "a.usdz"),
}


def outcome(path):
    try:
        clouds = formats.read_with_environment(path)
    except SplatFileError as error:
        name, _, cause = str(error).partition(": ")
        assert name == str(path) and cause.isprintable() and len(cause) < 500, repr(cause)
        assert "enough memory" not in cause
        return "refused"
    for cloud in filter(None, clouds):
        assert np.isfinite(cloud.positions).all() and np.isfinite(cloud.sh).all()
        assert np.isfinite(cloud.offset).all()
        assert ((cloud.scales >= 0) & (cloud.scales < np.inf)).all()
        assert ((cloud.opacities >= 0) & (cloud.opacities < np.inf)).all()
        np.testing.assert_allclose(np.linalg.norm(cloud.rotations, axis=1), 1, 1e-4)
    return "read"


def main(first, count, *kinds):
    # The process that reads USD raises this to a cap of its own.
    most = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, most))
    warnings.simplefilter("error")
    tallies = {kind: Counter() for kind in kinds or KINDS}
    with TemporaryDirectory() as folder:
        for kind, tally in tallies.items():
            for seed in range(int(first), int(first) + int(count)):
                path = KINDS[kind](Random(seed), Path(folder))
                faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
                try:
                    tally[outcome(path)] += 1
                except Exception:
                    tally["failed"] += 1
                    print(kind, seed, traceback.format_exc(-3), file=sys.stderr)
    print(json.dumps(tallies))


if __name__ == "__main__":
    main(*sys.argv[1:])
