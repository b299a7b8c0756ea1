"""Real scans against pictures drawn in float64."""

import json

import numpy as np
import pytest
from PIL import Image
from reference import psnr

from splat_addon import formats
from splat_addon.render import Camera, Collection, Instance, Renderer, Settings, SplatData

# Rounding leaves 54 dB or more, so a picture under this has a fault.
MATCHED = 45


@pytest.mark.parametrize(
    "name", ["playbot", "bonsai", "bonsai_ply", "flowers", "showroom", "overlap"]
)
def test_golden(device, shared, tmp_path, name):
    scene = json.loads((shared / "golden/scenes.json").read_text())[name]
    collection = Collection(
        (
            SplatData(device, formats.read(shared / "corpus" / each["file"])),
            Instance(each["matrix"]),
        )
        for each in scene["objects"]
    )
    view = Renderer(device).view()
    size = tuple(scene["size"])
    camera = Camera.look_at(*map(scene.get, ("eye", "target", "up", "lens")), size, scene["near"])
    golden = np.asarray(Image.open(shared / f"golden/{name}.png").convert("RGB")) / 255

    for path in [("GPU", "TILES"), ("CPU", "QUADS")]:
        picture = view.draw(collection, camera, Settings(*path)).color.read()[..., :3].clip(0, 1)
        assert view.path == path
        if (found := psnr(picture, golden)) < MATCHED:
            strip = np.hstack([golden, picture, abs(picture - golden)])
            Image.fromarray(np.uint8(strip * 255)).save(tmp_path / "expected-actual-difference.png")
            pytest.fail(f"{path}: {found:.1f} dB; see {tmp_path}")
