"""Which scan a click lands on."""

import bpy
import node_trees
import numpy as np
import reference
from mathutils import Vector

from splat_addon.render import Camera
from splat_addon.scene.picking import Ray, scan_along

EYE = Vector((0, 0, 10))


def pick(x, y, step=0.005, space=None):
    """Towards (x, y, 0), from above."""
    rays = [Ray(EYE, (Vector((x + dx, y, 0)) - EYE).normalized()) for dx in (0, step)]
    return scan_along(bpy.context.evaluated_depsgraph_get(), space, *rays)


def test_a_click_lands_where_the_picture_is_opaque(add):
    cloud = reference.random_cloud(60, size=0.15)
    obj = add(cloud)
    obj.scale = (-1, 0.5, 1.2)
    bpy.context.view_layer.update()
    camera = Camera.look_at(EYE, (0, 0, 0), (0, 1, 0), 36 * 4, (200, 200))
    alphas = reference.render([(cloud, obj.matrix_world)], camera)[5::10, 5::10, 3]
    places = (np.arange(5, 200, 10) + 0.5 - 100) / 80
    picked = np.array([[pick(x, -y, 1 / 80) == obj for x in places] for y in places])
    assert picked.sum() > 30
    assert picked[alphas > 0.6].all()
    assert not picked[alphas < 0.4].any()


def test_the_front_scan_wins_unless_a_mesh_hides_it(add):
    back, front = add(2000), add(2000, seed=1)
    front.location.z = 3
    assert pick(0, 0) == front
    front.hide_set(True)
    assert pick(0, 0) == back
    bpy.ops.mesh.primitive_plane_add(location=(0, 0, -2))
    assert pick(0, 0) == back
    bpy.context.active_object.location.z = 2
    assert pick(0, 0) is None


def test_a_click_passes_through_what_the_viewport_does_not_fill(add, viewport):
    obj = add(2000)
    bpy.ops.mesh.primitive_cube_add(size=5)
    cage = bpy.context.active_object
    assert pick(0, 0, space=viewport.space) is None
    cage.display_type = "WIRE"
    assert pick(0, 0, space=viewport.space) == obj
    cage.display_type, viewport.space.show_object_viewport_mesh = "SOLID", False
    assert pick(0, 0, space=viewport.space) == obj


def test_an_instance_gives_its_owner(add):
    empty = node_trees.instance_collection(add(2000))
    empty.location.x = 5
    assert (pick(5, 0), pick(0, 0)) == (empty, None)
