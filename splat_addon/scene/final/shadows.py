"""The shadows that meshes cast on scans.

A helper scene renders them in Cycles, on copies of the scans' proxies. In the user's own render a
proxy would hide whatever lies behind it, and it is only roughly the scan's shape.
"""

from typing import Any

import bpy

from ..nodes import Value
from ..settings import object_settings
from ..tools.proxies import catchers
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
    twins = [mark(proxy.copy(), Role.TEMPORARY) for proxy in catchers(scene, view_layer)]
    for twin in twins:
        twin.instance_type, twin.visible_camera = "NONE", True
    helpers.show_lit(helper, scene, view_layer, twins)
    offer_pass(helper)
    for obj in survey.rendered_objects(scene, view_layer):
        # The light that a scan gives or takes is in its colours already.
        if object_settings(obj).enabled and object_settings(obj).lights_scene and obj.is_editable:
            lend(output, obj, "is_shadow_catcher", True)


def remove_twins() -> None:
    """Those that no helper holds any longer."""
    bpy.data.batch_remove([x for x in with_role(bpy.data.objects, Role.TEMPORARY) if not x.users])


def darkened(ours: dict[str, Value], rendered: dict[str, Value]) -> dict[str, Value]:
    """Our engine's passes, under the shadows that the helper has `rendered`."""
    light = rendered[PASS].at_least(0).at_most(1) ** (1 / GAMMA)
    colors = (name for name in COLORS if name in ours)
    return ours | {name: (ours[name] * light).with_alpha(ours[name].alpha) for name in colors}
