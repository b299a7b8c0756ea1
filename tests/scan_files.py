"""Encoders written apart from the package's readers, to make scans for them to read."""

import json
import zipfile
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from reference import rotation_matrices

from splat_addon import formats
from splat_addon.errors import SplatFileError

C0 = 0.28209479177387814
TYPE_NAMES = {"f4": "float", "f8": "double", "u1": "uchar", "i2": "int16", "u4": "uint"}
SOG_LOG_SCALES = np.linspace(-8, 0, 256)
SOG_DC = np.linspace(-2, 2, 256)
SOG_SH = np.linspace(-1, 1, 256)


def assert_same_splats(actual, expected, within=1e-5, shape_within=1e-3):
    assert actual.sh.shape == expected.sh.shape
    for name in ("positions", "opacities", "sh"):
        assert getattr(actual, name).dtype == np.float32
        np.testing.assert_allclose(getattr(actual, name), getattr(expected, name), 0, within)
    np.testing.assert_allclose(np.log(actual.scales), np.log(expected.scales), 0, within)
    np.testing.assert_allclose(np.linalg.norm(actual.rotations, axis=1), 1, 1e-5)
    # Several quaternions give one ellipsoid.
    shapes = (rotation_matrices(c.rotations) * expected.scales[:, None] for c in (actual, expected))
    ours, theirs = (shape @ shape.transpose(0, 2, 1) for shape in shapes)
    assert (abs(ours - theirs).max((1, 2)) <= shape_within * abs(theirs).max((1, 2))).all()


def refusal(path, **options):
    """Why `path` cannot be read, which must be one line that names it."""
    with pytest.raises(SplatFileError) as caught:
        formats.read(path, **options)
    name, _, cause = str(caught.value).partition(": ")
    assert name == str(path)
    assert cause.isprintable()
    return cause


def ply_columns(cloud):
    def named(prefix, values):
        return {f"{prefix}_{index}": column for index, column in enumerate(values.T)}

    return {
        **dict(zip("xyz", cloud.positions.T, strict=True)),
        **named("f_dc", cloud.sh[:, 0]),
        **named("f_rest", cloud.sh[:, 1:].transpose(0, 2, 1).reshape(len(cloud), -1)),
        "opacity": np.log(cloud.opacities / (1 - cloud.opacities)),
        **named("scale", np.log(cloud.scales)),
        **named("rot", 3 * cloud.rotations),
    }


def ply_bytes(elements, encoding="binary_little_endian", comments=(), newline="\n"):
    header, body = ["ply", f"format {encoding} 1.0", *(f"comment {c}" for c in comments)], b""
    order = ">" if "big" in encoding else "<"
    for element, columns in elements.items():
        codes = {name: column.dtype.str[1:] for name, column in columns.items()}
        rows = np.rec.fromarrays(
            list(columns.values()), [(name, order + code) for name, code in codes.items()]
        )
        header.append(f"element {element} {len(rows)}")
        header += [f"property {TYPE_NAMES[code]} {name}" for name, code in codes.items()]
        if encoding == "ascii":
            body += "".join(" ".join(map(repr, row)) + newline for row in rows.tolist()).encode()
        else:
            body += rows.tobytes()
    return newline.join([*header, "end_header", ""]).encode() + body


def smallest_three(rotations):
    """The index of each quaternion's largest component, and the others as 0…1."""
    largest = abs(rotations).argmax(axis=1)
    signed = rotations * np.sign(rotations[np.arange(len(largest)), largest])[:, None]
    return largest, signed[np.arange(4) != largest[:, None]].reshape(-1, 3) / 2**0.5 + 0.5


def compressed_elements(cloud):
    values = np.hstack([cloud.positions, np.log(cloud.scales), 0.5 + C0 * cloud.sh[:, 0]])
    starts, chunks = np.arange(0, len(cloud), 256), np.arange(len(cloud)) // 256
    lows, highs = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    fractions = (values - lows[chunks]) / np.maximum(highs - lows, 1e-9)[chunks]
    largest, others = smallest_three(cloud.rotations)

    def pack(columns, *widths):
        word = np.zeros(len(cloud), "u4")
        for column, width in zip(columns.T, widths, strict=True):
            word = word << width | np.rint(column * (2**width - 1)).astype("u4")
        return word

    names = ["x", "y", "z", "scale_x", "scale_y", "scale_z", "r", "g", "b"]
    elements = {
        "chunk": {
            f"{end}_{name}": bounds[:, index]
            for end, bounds in (("min", lows), ("max", highs))
            for index, name in enumerate(names)
        },
        "vertex": {
            "packed_position": pack(fractions[:, :3], 11, 10, 11),
            "packed_rotation": pack(np.c_[largest / 3, others], 2, 10, 10, 10),
            "packed_scale": pack(fractions[:, 3:6], 11, 10, 11),
            "packed_color": pack(np.c_[fractions[:, 6:], cloud.opacities], 8, 8, 8, 8),
        },
    }
    if rest := {name: v for name, v in ply_columns(cloud).items() if "rest" in name}:
        elements["sh"] = {name: (256 * (v / 8 + 0.5)).astype("u1") for name, v in rest.items()}
    return elements


def webp(pixels, width=16):
    """Of (n, 3 | 4) bytes, padded to whole rows."""
    padded = np.pad(np.asarray(pixels, "u1"), ((0, -len(pixels) % width), (0, 0)))
    stream = BytesIO()
    image = Image.fromarray(padded.reshape(-1, width, padded.shape[1]))
    image.save(stream, "WEBP", lossless=True, exact=True, method=0, quality=0)
    return stream.getvalue()


def sog_files(cloud, version=2):
    """Each file's name and content. meta.json is left as a dict, for tests to alter."""

    def quantize(values, table):
        return np.rint(np.interp(values, table, np.arange(256)))

    def entry(table, channels, *files):
        ranges = {"mins": [table[0]] * channels, "maxs": [table[-1]] * channels}
        return {**(ranges if version == 1 else {"codebook": table.tolist()}), "files": list(files)}

    count = len(cloud)
    logs = np.sign(cloud.positions) * np.log1p(abs(cloud.positions))
    steps = np.rint((logs + 1) / 2 * 65535).astype(int)
    means = {"mins": [-1] * 3, "maxs": [1] * 3, "files": ["low.webp", "high.webp"]}
    meta = {
        "means": means,
        "scales": entry(SOG_LOG_SCALES, 3, "scales.webp"),
        "quats": {"files": ["quats.webp"]},
        "sh0": entry(SOG_DC, 3, "sh0.webp"),
    }
    largest, others = smallest_three(cloud.rotations)
    quats, alphas = np.c_[np.rint(255 * others), 252 + largest], np.rint(255 * cloud.opacities)
    if version == 1:
        means["shape"] = [count, 3]
        meta["sh0"]["mins"].append(-5)
        meta["sh0"]["maxs"].append(5)
        alphas = quantize(ply_columns(cloud)["opacity"], np.linspace(-5, 5, 256))
    else:
        meta |= {"version": version, "count": count}
    if version == 3:
        w, axes = np.split(cloud.rotations * np.sign(cloud.rotations[:, :1]), [1], axis=1)
        sines = np.linalg.norm(axes, axis=1, keepdims=True)
        quats = np.rint(127 * axes / sines * np.arctan2(sines, w) * 2 / np.pi + 128)
        alphas = np.rint(204 * np.sqrt(cloud.opacities))
    files = {
        "meta.json": meta,
        "low.webp": webp(steps & 255),
        "high.webp": webp(steps >> 8),
        "scales.webp": webp(quantize(np.log(cloud.scales), SOG_LOG_SCALES)),
        "quats.webp": webp(quats),
        "sh0.webp": webp(np.c_[quantize(cloud.sh[:, 0], SOG_DC), alphas]),
    }
    if cloud.sh_degree:
        meta["shN"] = entry(SOG_SH, 1, "palette.webp", "labels.webp")
        if version > 1:
            meta["shN"] |= {"bands": cloud.sh_degree, "count": count}
        # One entry for each splat, in reverse order.
        labels = np.arange(count)[::-1]
        palette = quantize(cloud.sh[::-1, 1:], SOG_SH)
        files["palette.webp"] = webp(palette.reshape(-1, 3), 64 * palette.shape[1])
        files["labels.webp"] = webp(np.c_[labels & 255, labels >> 8 & 255, labels >> 16])
    return files


def _content(value):
    return value if isinstance(value, bytes) else json.dumps(value).encode()


def save_folder(path, files):
    for name, value in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(_content(value))
    return path


def save_zip(path, files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, value in files.items():
            archive.writestr(name, _content(value))
    return path


def under(prefix, files):
    return {prefix + name: value for name, value in files.items()}
