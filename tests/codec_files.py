"""SPZ, .splat, .ksplat, glTF and USD, encoded apart from the package's own writers."""

import base64
import gzip
import json
import struct
from dataclasses import replace

import numpy as np
import zstandard
from reference import rotation_matrices, sh_basis
from scan_files import C0, smallest_three

KHR = "KHR_gaussian_splatting"
SPZ_KHR = f"{KHR}_compression_spz_2"
RUB, LUF = np.diag([1.0, -1, -1, 1]), np.diag([-1.0, -1, 1, 1])
RFU = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
"""From stored axes to a PLY's."""


def assert_placed(actual, stored, matrix, within=1e-4, shape_within=1e-3):
    """That `actual` looks like `stored` seen through a 4×4 matrix of even scale."""
    linear = matrix[:3, :3]
    wanted = stored.positions @ linear.T + matrix[:3, 3]
    np.testing.assert_allclose(actual.positions + actual.offset, wanted, 0, max(within / 30, 1e-5))
    np.testing.assert_allclose(actual.opacities, stored.opacities, 0, within)
    ours, theirs = (rotation_matrices(c.rotations) * c.scales[:, None] for c in (actual, stored))
    ours, theirs = (axes @ axes.transpose(0, 2, 1) for axes in (ours, linear @ theirs))
    assert (abs(ours - theirs).max((1, 2)) <= shape_within * abs(theirs).max((1, 2))).all()
    before = np.random.default_rng(0).normal(size=(20, 3))
    colors = []
    for cloud, directions in ((actual, before @ linear.T), (stored, before)):
        basis = sh_basis(directions / np.linalg.norm(directions, axis=1, keepdims=True))
        colors.append(basis[:, : cloud.sh.shape[1]] @ cloud.sh)
    np.testing.assert_allclose(*colors, 0, within)


def without_harmonics(cloud):
    return replace(cloud, sh=cloud.sh[:, :1])


def _bytes(values):
    return np.rint(values).clip(0, 255).astype("u1").tobytes()


def spz_arrays(cloud, version):
    steps = np.rint(cloud.positions * 4096).astype("<i4").view("u1").reshape(-1, 4)[:, :3]
    xyzw = np.roll(cloud.rotations, -1, axis=1)
    largest, others = smallest_three(xyzw)
    signed = np.rint((others - 0.5) * 1022).astype(int)
    words = largest << 30 | (abs(signed) + 512 * (signed < 0)) @ [1 << 20, 1 << 10, 1]
    vectors = _bytes(127.5 * (xyzw[:, :3] * np.sign(xyzw[:, 3:]) + 1))
    return [
        (cloud.positions.astype("<f2") if version == 1 else steps).tobytes(),
        _bytes(255 * cloud.opacities),
        _bytes(255 * (0.15 * cloud.sh[:, 0] + 0.5)),
        _bytes(16 * (np.log(cloud.scales) + 10)),
        vectors if version < 3 else words.astype("<u4").tobytes(),
        _bytes(128 * cloud.sh[:, 1:] + 128),
    ]


def spz_bytes(cloud, version=3, extensions=b"", count=None):
    arrays = [array for array in spz_arrays(cloud, version) if array]
    flags = cloud.antialiased + 2 * bool(extensions)
    fields = version, count or len(cloud), cloud.sh_degree, 12, flags, len(arrays) * (version == 4)
    header = b"NGSP" + struct.pack("<2I4B", *fields)
    if version < 4:
        return gzip.compress(header + b"".join(arrays) + extensions, 1, mtime=0)
    frames = [zstandard.compress(array) for array in arrays]
    table = [struct.pack("<2Q", len(a), len(b)) for a, b in zip(frames, arrays, strict=True)]
    return b"".join(
        [header, struct.pack("<I12x", 32 + len(extensions)), extensions, *table, *frames]
    )


def _rows(*columns):
    return np.hstack([np.ascontiguousarray(each).view("u1") for each in columns]).tobytes()


def _rgba(cloud):
    return np.rint(255 * np.c_[0.5 + C0 * cloud.sh[:, 0], cloud.opacities]).astype("u1")


def splat_bytes(cloud):
    rotations = (128 * cloud.rotations + 128).clip(0, 255).astype("u1")
    return _rows(cloud.positions, cloud.scales, _rgba(cloud), rotations)


def ksplat_bytes(sections, level):
    """Buckets of 4 splats, and a last one that is not full."""
    header = struct.pack("<2B2x4IH", 0, 1, len(sections), len(sections), 0, 0, level)
    headers, bodies = [header.ljust(4096, b"\0")], []
    for cloud in sections:
        count, shape = len(cloud), "<f2" if level else "<f4"
        positions, tables, buckets = cloud.positions, b"", (0, 0, 0, 0, 0, 0, 0, 0)
        if level:
            centres = positions[::4]
            offsets = positions - centres[np.arange(count) // 4]
            positions = np.rint(offsets * 65534 / 5 + 32767).astype("<u2")
            tables = struct.pack("<I", count % 4) + centres.tobytes()
            buckets = 4, len(centres), 5, 12, 32767, 0, count // 4, 1
        bands = [cloud.sh[:, b**2 : (b + 1) ** 2].transpose(0, 2, 1) for b in (1, 2)]
        sh = np.hstack([band.reshape(count, band[0].size) for band in bands])
        sh = np.rint((sh + 1.5) * 85).astype("u1") if level == 2 else sh.astype(shape)
        fields = struct.pack("<4IfH2x4IH", count, count, *buckets, cloud.sh_degree)
        headers.append(fields.ljust(1024, b"\0"))
        shapes = cloud.scales.astype(shape), cloud.rotations.astype(shape)
        bodies.append(tables + _rows(positions, *shapes, _rgba(cloud), sh))
    return b"".join(headers + bodies)


class Gltf:
    """A document to alter, and its one buffer."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "meshes": [], "accessors": [], "bufferViews": []}
        self.binary = b""

    def view(self, content, **more):
        where = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(content)}
        self.json["bufferViews"].append(where | more)
        self.binary += content + bytes(-len(content) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, values, padding=0):
        values = values.reshape(len(values), -1)
        stride = {"byteStride": values[0].nbytes + padding} if padding else {}
        view = self.view(_rows(values, np.ones((len(values), padding), "u1")), **stride)
        entry = {
            "bufferView": view,
            "count": len(values),
            "componentType": 5120 + "bBhH_If".index(values.dtype.char),
            "type": "SCALAR" if values.shape[1] == 1 else f"VEC{values.shape[1]}",
            "normalized": values.dtype.char in "bBhH",
        }
        self.json["accessors"].append(entry)
        return len(self.json["accessors"]) - 1

    def mesh(self, columns, padding=0):
        """Gives its primitive."""
        attributes = {name: self.accessor(values, padding) for name, values in columns.items()}
        primitive = {"mode": 0, "attributes": attributes, "extensions": {KHR: {}}}
        self.json["meshes"].append({"primitives": [primitive]})
        return primitive

    def spz_mesh(self, cloud):
        packed = {"bufferView": self.view(spz_bytes(cloud))}
        self.mesh({})["extensions"][KHR]["extensions"] = {SPZ_KHR: packed}

    def document(self, uri=None):
        embedded = "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        return self.json | {"buffers": [{"byteLength": len(self.binary), "uri": uri or embedded}]}

    def text(self, uri=None):
        return json.dumps(self.document(uri)).encode()

    def glb(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        chunks = (text + b" " * (-len(text) % 4), b"JSON"), (self.binary, b"BIN\0")
        body = b"".join(struct.pack("<I", len(data)) + kind + data for data, kind in chunks)
        return b"glTF" + struct.pack("<2I", 2, 12 + len(body)) + body


def gltf_columns(cloud):
    names = [f"SH_DEGREE_{band}_COEF_{n}" for band in range(5) for n in range(2 * band + 1)]
    columns = {
        "ROTATION": np.roll(cloud.rotations, -1, axis=1),
        "SCALE": cloud.scales,
        "OPACITY": cloud.opacities,
        **dict(zip(names, cloud.sh.transpose(1, 0, 2), strict=False)),
    }
    return {"POSITION": cloud.positions} | {f"{KHR}:{name}": v for name, v in columns.items()}


def usd_field(cloud, name="Field", more=""):
    def listed(values):
        return str([tuple(row) if values.ndim > 1 else row for row in values.tolist()])

    return f"""def ParticleField3DGaussianSplat "{name}" {{
        point3f[] positions = {listed(cloud.positions)}
        quatf[] orientations = {listed(cloud.rotations)}
        float3[] scales = {listed(cloud.scales)}
        float[] opacities = {listed(cloud.opacities)}
        uniform int radiance:sphericalHarmonicsDegree = {cloud.sh_degree}
        float3[] radiance:sphericalHarmonicsCoefficients = {listed(cloud.sh.reshape(-1, 3))}
        {more}
    }}
    """


def usda(body, metadata=""):
    return f"#usda 1.0\n(\n{metadata}\n)\n{body}\n".encode()
