from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import reference

from splat_addon.cloud.quaternions import from_matrices, to_matrices
from splat_addon.cloud.transform import relocated, reshape, transformed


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


TURN = np.array([[0.36, -0.8, -0.48], [0.48, 0.6, -0.64], [0.8, 0, 0.6]])
# fmt: off
KNOWN_HARMONICS = [
    (TURN, [0.02, 0.1008, -0.028, 0.0256, 0.22204, -0.01664, -0.02766, -0.00248, -0.22726,
            -0.15679, 0.00061, -0.02062, -0.10978, -0.02168, -0.00327, -0.66848]),
    (TURN * [-1, 1, 1], [0.02, 0.024, 0.1, -0.032, 0.10819, 0.15104, 0.23839, -0.07672, -0.06905,
                         -0.10151, 0.34826, 0.3657, 0.36875, -0.14936, -0.23301, -0.08062]),
]
# fmt: on


def known_splat():
    cloud = reference.random_cloud(1)
    cloud.scales[:], cloud.rotations[:] = (0.3, 0.1, 0.05), (0.8, 0.2, -0.4, 0.4)
    cloud.sh[:] = np.arange(1, 17)[:, None] / 50
    return cloud


@pytest.mark.parametrize(("linear", "expected"), KNOWN_HARMONICS)
def test_known_harmonics(linear, expected):
    reshape(cloud := known_splat(), linear)
    np.testing.assert_allclose(cloud.sh[0, :, 1], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("signs", "negated"),
    [
        ((-1, 1, 1), [3, 4, 7, 10, 13, 15]),
        ((1, -1, 1), [1, 4, 5, 9, 10, 11]),
        ((1, 1, -1), [2, 5, 7, 10, 12, 14]),
        ((1, -1, -1), [1, 2, 4, 7, 9, 11, 12, 14]),
    ],
)
def test_mirrors_change_only_signs(signs, negated):
    reshape(cloud := known_splat(), np.diag(signs))
    cloud.sh[:, negated] *= -1
    np.testing.assert_array_equal(cloud.sh, known_splat().sh)


def test_known_shear():
    linear = np.array([[-2, 0.5, 0], [0, 1, 0], [0, 0, 1.5]])
    reshape(cloud := known_splat(), linear)
    assert sorted(cloud.scales[0]) == pytest.approx([0.05547, 0.19454, 0.41704], abs=1e-5)
    directions = np.random.default_rng(0).normal(size=(20_000, 3))
    misses = colors(cloud, directions) - colors(known_splat(), directions @ np.linalg.inv(linear).T)
    assert np.sqrt(np.mean(misses**2)) == pytest.approx(0.084, abs=0.002)


def test_needles_keep_their_volume_and_discs_stay_discs():
    rng = np.random.default_rng(0)
    linear, old = rng.normal(size=(3, 3)), reference.random_cloud(300, sh_degree=0)
    old.scales[:] = np.exp(rng.uniform(-20, 5, (300, 3)))
    old.scales[:100, 2] = old.scales[0] = 0
    reshape(new := deepcopy(old), linear)
    volumes = [cloud.scales.prod(axis=1, dtype=float) for cloud in (old, new)]
    np.testing.assert_allclose(volumes[1], volumes[0] * abs(np.linalg.det(linear)), 1e-5)
    assert not new.scales[:100, 2].any() and new.scales[1:, :2].all()
    np.testing.assert_allclose(np.linalg.norm(new.rotations, axis=1), 1, 1e-6)


def test_transformed_is_a_copy_that_turns_normals_and_admits_a_fit():
    normals = {name: np.full(5, value, "f4") for name, value in {"nx": 3, "ny": 4, "nz": 0}.items()}
    old = replace(reference.random_cloud(5), extras=normals, offset=(1e6, 0, 0))
    matrix = np.array([[0.75, 0, 0, 7], [0, 4 / 3, 0, 8], [0, 0, 1, 9], [0, 0, 0, 1]])
    new = transformed(old, matrix)
    np.testing.assert_allclose(new.positions, old.positions * [0.75, 4 / 3, 1] + [7, 8, 9], 1e-6)
    assert [new.extras[name][0] for name in normals] == pytest.approx([4, 3, 0])
    assert (old.extras["nx"][0], new.offset) == (3, old.offset)
    assert "nearest fit" in new.notices[0]
    assert not transformed(old, np.diag([2, -2, 2, 1])).notices


@pytest.mark.parametrize("shift", [0.25, -1e6])
def test_relocated_moves_georeferenced_coordinates(shift):
    old = replace(reference.random_cloud(5), offset=(0, 1e6, 0))
    matrix = np.array([[0, 1, 0, shift], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    new = relocated(old, matrix)
    expected = (old.positions + np.array(old.offset)) @ matrix[:3, :3].T + matrix[:3, 3]
    np.testing.assert_allclose(new.positions + np.array(new.offset), expected, 0, 1e-6)
    assert any(new.offset) == (shift > 0)
