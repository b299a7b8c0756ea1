"""Follows a script's `render(layer=...)`, of which Blender tells its handlers nothing.

Such a render passes the helper scenes over, so they are rendered by hand. Where the picture would
be that of another layer than the one named, the render is stopped.
"""

from typing import Any

import bpy

from ..visibility import first_layer
from . import compositors, helpers, multilayer, notices, setup
from .engine import studios

UNKNOWN_LAYER = (
    "The render is cancelled: Blender does not tell add-ons which view layer layer= names. "
    "Leave it out, and set `use` on that view layer alone."
)


class Watch:
    """Of one render that a script has started. Make it before the render is prepared."""

    def __init__(self, scene: Any) -> None:
        self._scene, self._has_begun, self._may_name_layer = scene, False, True
        trees = compositors.trees(scene) if scene.render.use_compositing else []
        is_ours = all(map(compositors.is_plain, trees))
        self._shows_one_layer = is_ours and not multilayer.is_wanted(scene)

    def begin(self) -> None:
        """Takes the helpers that `before_frame` renders from the compositor.

        Blender 5.3 notes which are in use before an animation's first frame begins. It would render
        them again with no layer, and so wipe their pictures.
        """
        for helper in setup.active_helpers(self._scene):
            if helper.render.engine != helpers.ENGINE:
                helper.view_layers[0].use = helper.camera is None

    def before_frame(self) -> None:
        """Renders, just in case, the helpers that `before_compositing` cannot."""
        for helper in setup.active_helpers(self._scene) if self._may_name_layer else ():
            is_ours = helper.render.engine == helpers.ENGINE
            if helper.camera and not (is_ours and bpy.app.background):
                helper.view_layers[0].use = True
                self._render(helper)
                helper.view_layers[0].use = is_ours  # any other would take too long twice

    def after_frame(self) -> None:
        """Once Blender has rendered a helper by itself, it is left all of them."""
        if self._may_name_layer and any(x.frame is not None for x in studios.values()):
            self._may_name_layer = False
            for helper in setup.active_helpers(self._scene):
                helper.view_layers[0].use = True

    def engine_begins(self, view_layer: Any) -> None:
        """With a window, the engine renders only the named layer. Without one, all in use."""
        is_first, self._has_begun = not self._has_begun, True
        if is_first and self._shows_one_layer and view_layer != first_layer(self._scene):
            self._stop()

    def before_compositing(self) -> None:
        """Blender tells of that only in the background, and only our engine can run then.

        Any other would report its progress too, and wait for this report to end.
        """
        scene = self._scene
        drawn = {uid for uid, studio in studios.items() if studio.frame == scene.frame_current}
        ours = (x for x in setup.active_helpers(scene) if x.render.engine == helpers.ENGINE)
        missed = [helper for helper in ours if helper.session_uid not in drawn]
        if missed and self._shows_one_layer and sum(x.use for x in scene.view_layers) > 1:
            self._stop()
            return
        for helper in missed:
            self._render(helper)

    def _render(self, helper: Any) -> None:
        helpers.render_now(helper, self._scene)
        if studio := studios.get(helper.session_uid):
            studio.frame = None

    def _stop(self) -> None:
        if setup.active_helpers(self._scene):
            notices.tell(UNKNOWN_LAYER)
            helpers.stop_render(self._scene)
