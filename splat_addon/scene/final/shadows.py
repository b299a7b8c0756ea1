"""The shadows that meshes cast on scans.

A helper scene renders them in Cycles, on copies of the scans' proxies. In the user's own render a
proxy would hide whatever lies behind it, and it is only roughly the scan's shape.
"""

from typing import Any

import bpy

from ..nodes import Value
from ..settings import object_settings
from ..tools.proxies import catchers, catches_shadows, is_proxy
from . import helpers, passes, survey
from .loans import lend
from .owned import Role, mark, with_role

PASS = "Shadow Catcher"
GAMMA = 2.2
"""Splats are display-encoded."""
COLORS = (passes.TOTAL, passes.NEAR, passes.FURTHER, *passes.FRONTS)


def offer_pass(helper: Any) -> None:
    helper.render.engine, helper.render.film_transparent = "CYCLES", True
    helper.view_layers[0].cycles.use_pass_shadow_catcher = True
    helper.view_layers[0].update_render_passes()


def show(output: Any, helper: Any, scene: Any, view_layer: Any) -> None:
    copies: dict[Any, Any] = {}
    twins = [_twin(obj, copies) for obj in catchers(scene, view_layer)]
    helpers.show_lit(helper, scene, view_layer, twins)
    offer_pass(helper)
    for obj in survey.rendered_objects(scene, view_layer):
        # The light that a scan gives or takes is in its colours already.
        if object_settings(obj).enabled and object_settings(obj).lights_scene and obj.is_editable:
            lend(output, obj, "is_shadow_catcher", True)


def remove_twins() -> None:
    """Those that no helper holds any longer. Each round frees what the last one instanced."""
    data = bpy.data
    while unused := [
        x for x in with_role([*data.objects, *data.collections], Role.TEMPORARY) if not x.users
    ]:
        data.batch_remove(unused)


def _twin(obj: Any, copies: dict[Any, Any]) -> Any:
    """A proxy that shows, or an instancer of only such. `copies` are by their collections."""
    twin = mark(obj.copy(), Role.TEMPORARY)
    twin.visible_camera = True
    if is_proxy(obj):
        twin.instance_type = "NONE"
        return twin
    if (shown := obj.instance_collection) not in copies:
        copies[shown] = mark(bpy.data.collections.new(shown.name), Role.TEMPORARY)
        copies[shown].instance_offset = shown.instance_offset
        for member in list(filter(catches_shadows, shown.all_objects)):
            copies[shown].objects.link(_twin(member, copies))
    twin.instance_collection = copies[shown]
    return twin


def darkened(ours: dict[str, Value], rendered: dict[str, Value]) -> dict[str, Value]:
    """Our engine's passes, under the shadows that the helper has `rendered`."""
    light = rendered[PASS].at_least(0).at_most(1) ** (1 / GAMMA)
    colors = (name for name in COLORS if name in ours)
    return ours | {name: (ours[name] * light).with_alpha(ours[name].alpha) for name in colors}
