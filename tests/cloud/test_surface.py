import numpy as np
import pytest

from splat_addon.cloud import surface
from splat_addon.cloud.rows import blank


def test_a_tilted_disc_and_a_needle():
    cloud = blank(2, 0)
    cloud.scales[:] = (2, 3, 0), (6, 1, 1)
    cloud.rotations[:] = 0.5**0.5, 0.5**0.5, 0, 0
    cloud.opacities[:] = 1, 0.5
    assert abs(surface.normals(cloud)[0]) == pytest.approx([0, 1, 0], abs=1e-6)
    assert surface.flatness(cloud) == pytest.approx([1, 0])
    assert surface.weights(cloud) == pytest.approx([12 * np.pi, 6 * np.pi])
