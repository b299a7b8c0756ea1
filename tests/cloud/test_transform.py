from copy import deepcopy

import numpy as np
import pytest
import reference

from splat_addon.cloud.quaternions import from_matrices, to_matrices
from splat_addon.cloud.transform import reshape


def covariances(cloud, linear):
    axes = linear @ reference.rotation_matrices(cloud.rotations) * cloud.scales[:, None]
    return axes @ axes.transpose(0, 2, 1)


def colors(cloud, directions):
    basis = reference.sh_basis(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    return basis[:, : cloud.sh.shape[1]] @ cloud.sh


def test_quaternions_and_matrices_are_inverses():
    quaternions = np.vstack([reference.random_cloud(100).rotations, np.eye(4)])
    matrices = to_matrices(quaternions)
    np.testing.assert_allclose(matrices, reference.rotation_matrices(quaternions), atol=1e-6)
    assert abs(np.vecdot(from_matrices(matrices), quaternions)) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(8))
def test_turning_mirroring_and_even_scaling_are_exact(seed):
    rng = np.random.default_rng(seed)
    linear = np.linalg.qr(rng.normal(size=(3, 3))).Q * rng.uniform(0.1, 9) * (-1) ** (seed // 4)
    old = reference.random_cloud(50, seed, sh_degree=seed % 4)
    reshape(new := deepcopy(old), linear)
    np.testing.assert_allclose(covariances(new, np.eye(3)), covariances(old, linear), atol=1e-5)
    directions = rng.normal(size=(20, 3))
    np.testing.assert_allclose(
        colors(new, directions @ linear.T), colors(old, directions), atol=1e-5
    )


@pytest.mark.parametrize("rank", range(4))
def test_shapes_are_exact_under_any_map_and_a_nan_stays_alone(rank):
    linear = np.random.default_rng(rank).normal(size=(3, 3)) * (np.arange(3) < rank)
    old = reference.random_cloud(50)
    old.scales[7, 1] = np.nan
    reshape(new := deepcopy(old), linear)
    np.testing.assert_allclose(covariances(new, np.eye(3)), covariances(old, linear), atol=1e-6)
    assert np.isfinite(new.sh).all()
