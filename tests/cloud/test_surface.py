import numpy as np
import pytest

from splat_addon.cloud import surface
from splat_addon.cloud.rows import blank


def test_a_disc_and_a_needle():
    cloud = blank(2, 0)
    cloud.scales[:] = (2, 3, 0), (6, 1, 1)
    cloud.opacities[:] = 1, 0.5
    assert np.transpose(surface.radii(cloud.scales)).tolist() == [[3, 2, 0], [6, 1, 1]]
    assert surface.weights(cloud) == pytest.approx([12 * np.pi, 6 * np.pi])
