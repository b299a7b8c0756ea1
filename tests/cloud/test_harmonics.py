import numpy as np
from reference import sh_basis

from splat_addon.cloud.harmonics import basis


def test_basis_is_the_trainers():
    directions = np.random.default_rng(0).normal(size=(50, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    np.testing.assert_allclose(basis(directions), sh_basis(directions), atol=1e-7)
