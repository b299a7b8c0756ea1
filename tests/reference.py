"""An independent renderer in float64 NumPy, one splat at a time, and clouds to try it on."""

import numpy as np

from splat_addon.cloud import Cloud


def random_cloud(count, seed=0, sh_degree=3, size=0.06):
    """Splats of all shapes and colours in the cube from -1 to 1."""
    rng = np.random.default_rng(seed)
    rotations = rng.normal(size=(count, 4))
    sh = rng.normal(scale=0.15, size=(count, (sh_degree + 1) ** 2, 3))
    sh[:, 0] = rng.uniform(-1.6, 1.6, (count, 3))
    return Cloud(
        positions=rng.uniform(-1, 1, (count, 3)).astype("f4"),
        scales=(size * np.exp(rng.normal(-0.3, 0.6, (count, 3)))).astype("f4"),
        rotations=(rotations / np.linalg.norm(rotations, axis=1, keepdims=True)).astype("f4"),
        opacities=rng.uniform(0.05, 1, count).astype("f4"),
        sh=sh.astype("f4"),
    )


def psnr(a, b):
    """Of RGB, clipped to 0…1."""
    a, b = (np.clip(np.asarray(image, float)[..., :3], 0, 1) for image in (a, b))
    return -10 * np.log10(max(np.mean((a - b) ** 2), 1e-20))


def sh_basis(directions):
    x, y, z = directions.T
    return np.stack(
        [
            np.full_like(x, 0.28209479),
            -0.48860251 * y,
            0.48860251 * z,
            -0.48860251 * x,
            1.09254843 * x * y,
            -1.09254843 * y * z,
            0.31539157 * (3 * z * z - 1),
            -1.09254843 * x * z,
            0.54627422 * (x * x - y * y),
            -0.59004359 * y * (3 * x * x - y * y),
            2.89061144 * x * y * z,
            -0.45704580 * y * (5 * z * z - 1),
            0.37317633 * z * (5 * z * z - 3),
            -0.45704580 * x * (5 * z * z - 1),
            1.44530572 * z * (x * x - y * y),
            -0.59004359 * x * (x * x - 3 * y * y),
        ],
        axis=1,
    )


def rotation_matrices(quaternions_wxyz):
    w, x, y, z = np.asarray(quaternions_wxyz, float).T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), -1, 0)


def project(cloud, matrix, camera, blur=0.3):
    """Depths, pixel centres, 2D covariances, opacities, colours and distances of those in range."""
    matrix, axes = np.asarray(matrix, float), np.array(camera.axes)
    rays = cloud.positions @ matrix[:3, :3].T + matrix[:3, 3] - camera.eye
    depths = rays @ axes[2]
    keep = (depths > camera.near) & (depths < camera.far)
    rays, depths = rays[keep], depths[keep]
    planar, distances = rays @ axes[:2].T, np.linalg.norm(rays, axis=1)
    jacobians = np.tile(np.eye(2, 3), (len(rays), 1, 1))
    if camera.orthographic:
        rays = np.broadcast_to(axes[2], rays.shape)
    else:
        planar /= depths[:, None]
        limits = camera.tangent_limits
        jacobians[:, :, 2] = -np.clip(planar, limits[:2], limits[2:])
        jacobians /= depths[:, None, None]
    shapes = rotation_matrices(cloud.rotations[keep]) * cloud.scales[keep, None, :]
    flat = np.diag(camera.focal) @ jacobians @ axes @ matrix[:3, :3] @ shapes
    sharp = flat @ flat.transpose(0, 2, 1)
    covariances = sharp + blur * np.eye(2)
    opacities = cloud.opacities[keep].astype(float)
    if cloud.antialiased:
        opacities *= np.sqrt(np.maximum(np.linalg.det(sharp), 0) / np.linalg.det(covariances))
    directions = rays @ np.linalg.inv(matrix[:3, :3]).T
    basis = sh_basis(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    colors = 0.5 + np.einsum("nk,nkc->nc", basis[:, : cloud.sh.shape[1]], cloud.sh[keep])
    centers = planar * camera.focal + camera.center
    return depths, centers, covariances, opacities, np.maximum(colors, 0), distances


def fragments(scans, camera, by_distance=False, blur=0.3, least=1 / 255, falloff=1, furthest=4):
    """(depth, pixel slices, alphas, colour) of each splat of the (cloud, matrix)s, front first."""
    parts = zip(*(project(cloud, matrix, camera, blur) for cloud, matrix in scans), strict=True)
    depths, centers, covariances, opacities, colors, distances = map(np.concatenate, parts)
    for i in np.argsort(distances if by_distance else depths, kind="stable"):
        if opacities[i] <= least:
            continue
        reach = furthest * np.sqrt(np.diag(covariances[i]))
        left, top = np.clip(centers[i] - reach, 0, camera.size).astype(int)
        right, bottom = np.clip(centers[i] + reach + 1, 0, camera.size).astype(int)
        dx = np.arange(left, right) + 0.5 - centers[i, 0]
        dy = np.arange(top, bottom)[:, None] + 0.5 - centers[i, 1]
        (a, b), (_, c) = np.linalg.inv(covariances[i])
        squares = a * dx * dx + 2 * b * dx * dy + c * dy * dy
        alphas = opacities[i] * np.exp(-0.5 * falloff * squares)
        alphas = np.where((alphas < least) | (squares > furthest**2), 0, np.minimum(alphas, 0.99))
        yield depths[i], np.s_[top:bottom, left:right], alphas, colors[i]


def render(scans, camera, limits=None, **options):
    """Premultiplied, display-encoded RGBA, top row first. `limits` is a depth for each pixel."""
    picture = np.zeros((*camera.size[::-1], 4))
    for depth, pixels, alphas, color in fragments(scans, camera, **options):
        weights = alphas * (1 - picture[pixels][..., 3])
        if limits is not None:
            weights *= depth < limits[pixels]
        picture[pixels] += weights[..., None] * np.append(color, 1)
    return picture
