"""The ray methods by brute force, in float64: every splat against every pixel's ray."""

import numpy as np
from reference import rotation_matrices, sh_basis


def pixel_rays(camera):
    """Origins and directions, (height, width, 3) each, and which pixels have a ray."""
    rows, columns = np.indices(camera.size[::-1]) + 0.5
    x = (columns - camera.center[0]) / camera.focal[0]
    y = (rows - camera.center[1]) / camera.focal[1]
    zero, one = np.zeros_like(x), np.ones_like(x)
    origins, inside = (zero, zero, zero), one > 0
    if camera.orthographic:
        origins, rays = (x, y, zero), (zero, zero, one)
    elif camera.panorama == "EQUIRECTANGULAR":
        rays = np.cos(y) * np.sin(x), np.sin(y), np.cos(y) * np.cos(x)
    elif camera.panorama:
        angle, around = np.hypot(x, y), np.arctan2(y, x)
        if camera.panorama == "EQUISOLID":
            angle = np.where(angle < 2, 2 * np.arcsin(np.minimum(angle / 2, 1)), 9)
        rays = np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around), np.cos(angle)
        inside = angle <= camera.max_angle
    else:
        rays = x, y, one
    return np.stack(origins, -1), np.stack(rays, -1), inside


def approach(center, shape, camera, origins, rays, blur, facing):
    """Each ray's least squared distance from a splat, in deviations, and its depth there."""
    square = 1 if camera.orthographic else center @ center
    if facing:
        shape = shape - np.outer(center, center @ shape) / square
    directions, scales, _ = np.linalg.svd(shape)
    whitening = directions / np.sqrt(scales**2 + blur * square / np.prod(camera.focal))
    a, b = (center - origins) @ whitening, rays @ whitening
    depth = np.clip(np.vecdot(a, b) / np.vecdot(b, b), camera.near, camera.far)
    miss = a - depth[..., None] * b
    return np.vecdot(miss, miss), depth


def render(cloud, camera, limits=None, blur=0.3, by_distance=False, facing=False, head=None):
    """Premultiplied RGBA, and the weighted sum of depths. `facing` flattens splats towards it."""
    axes, head = np.array(camera.axes), head or camera
    origins, rays, inside = pixel_rays(camera)
    centers = (cloud.positions - camera.eye) @ axes.T
    shapes = axes @ (rotation_matrices(cloud.rotations) * cloud.scales[:, None, :])
    from_head = cloud.positions - head.eye
    toward = np.broadcast_to(axes[2], centers.shape) if camera.orthographic else from_head
    basis = sh_basis(toward / np.linalg.norm(toward, axis=1, keepdims=True))
    colors = np.maximum(0.5 + np.einsum("nk,nkc->nc", basis[:, : cloud.sh.shape[1]], cloud.sh), 0)
    keys = from_head @ head.axes[2]
    if by_distance or camera.panorama:
        keys = np.linalg.norm(from_head, axis=1)
    elif not camera.orthographic:
        keys = np.maximum(keys, 0)

    picture, depths = np.zeros((*inside.shape, 4)), np.zeros(inside.shape)
    for i in np.argsort(keys, kind="stable"):
        squares, depth = approach(centers[i], shapes[i], camera, origins, rays, blur, facing)
        alphas = cloud.opacities[i] * np.exp(-0.5 * squares)
        shown = inside & (alphas >= 1 / 255) & (True if limits is None else depth < limits)
        weights = np.minimum(alphas, 0.99) * shown * (1 - picture[..., 3])
        picture += weights[..., None] * np.append(colors[i], 1)
        depths += weights * depth
    return picture, depths
