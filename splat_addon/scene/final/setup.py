"""Makes a scene ready for one render, and puts back what that borrowed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy

from ..hooks import has_foreign_handlers
from ..nodes import add_reader
from . import compositors, group, helpers, multilayer, notices, passes, shadows, survey, wiring
from .hider import hide_points, remove_lent_groups
from .loans import lend, repay
from .owned import Role, has_role, mark, with_role
from .plan import Backdrop, Plan, make_plan
from .request import Request

# Custom properties, saved in .blend files: a group's scenes, and a mark on a view layer.
SCENE, SPLATS, WORLD = "splats_scene", "splats_helper", "splats_world"
SHADOWS = "splats_shadows"
ADDED_DEPTH = "splats_added_depth"


@dataclass(frozen=True)
class Job:
    """What the helper scenes render for one view layer."""

    output: Any
    """The scene being rendered, which sets the picture's size."""
    viewer: Any
    """The scene whose view transform shows it."""
    scene: Any
    view_layer: Any
    plan: Plan


@dataclass(frozen=True)
class Wired:
    """Our nodes for one view layer."""

    scene: Any
    view_layer: Any
    nodes: list[Any]

    @property
    def is_used(self) -> bool:
        return any(socket.is_linked for node in self.nodes for socket in node.outputs)


jobs: dict[int, Job] = {}
"""By the helper's `session_uid`, for the length of a render."""
built: dict[int, object] = {}
"""What each group's nodes were made for, by its `session_uid`."""
mergers: dict[int, multilayer.Merger] = {}
"""By the `session_uid` of a scene that is being rendered to multilayer EXR."""


def connect(output: Any, roots: list[Any], scans: dict[Any, list[Any]]) -> dict[Any, Wired]:
    """Gives every rendered picture with scans in it our node. Returns them by their groups."""
    by_layer = defaultdict(list)
    for source in wiring.sources(roots, output):
        if source.scene in scans:
            by_layer[source.scene, source.layer].append(source.node)
    found: dict[Any, Wired] = {}
    for (scene, view_layer), sources in by_layer.items():
        ours = _group_for(scene, sources, taken=found)
        attached = [wiring.attach(source, ours) for source in sources]
        if nodes := [node for node in attached if not node.mute]:
            found[ours] = Wired(scene, view_layer, nodes)
    return found


def build(ours: Any, output: Any, viewer: Any, wired: Wired) -> Job:
    """Fills a group with the nodes for what its view layer holds now."""
    used = frozenset().union(*map(wiring.passes_in_use, wired.nodes))
    plan = make_plan(output, viewer, wired.scene, wired.view_layer, used)
    job = Job(output, viewer, wired.scene, wired.view_layer, plan)
    _build(ours, job)
    return job


def prepare(output: Any, request: Request) -> None:
    scans, only = survey.scans_by_scene(), request.layer
    for strip in survey.scene_strips(output):
        # Its own render starts too late: one without a compositor is then already bound to a layer.
        if strip.scene in scans and strip.scene.render.use_compositing:
            compositors.ensure(strip.scene)
    if output.render.use_compositing and (output.is_editable or compositors.trees(output)):
        roots = compositors.ensure(output, only) if output in scans else compositors.trees(output)
    else:
        roots = compositors.substitute(output, only) if output in scans else []
    if not (roots and scans):
        return
    wired = connect(output, roots, scans)
    if output in scans and multilayer.is_wanted(output):
        wired = _connect_for_saving(output, roots, scans, only)
    found = {ours: build(ours, output, request.viewer, x) for ours, x in wired.items() if x.is_used}
    if wired and not found:
        notices.tell("The compositor uses no output of the Splats node, so it shows no splats.")
    # With a window, a script may have named a layer that is not in use. Only the engine shows that.
    is_unsure = request.is_scripted and len(output.view_layers) > 1 and not bpy.app.background
    if only is None and not is_unsure and _skip_engine(output, roots, list(found.values())):
        scans[output] = []
    for ours, job in found.items():
        for scan in scans[job.scene]:
            hide_points(scan, job.scene.render.engine, output)
        _start_helpers(ours, job, roots[0])
        if job.plan.meshes and job.plan.backdrop is not Backdrop.CLEAR:
            lend(output, job.scene.render, "film_transparent", True)
            if job.scene.render.engine == "CYCLES":
                lend(output, job.scene.cycles, "film_transparent_glass", False)
    if found:
        _request(roots[0], helpers.new_brake(output))


def active_helpers(output: Any) -> list[Any]:
    uids = {uid for uid, job in jobs.items() if job.output == output}
    return [scene for scene in bpy.data.scenes if scene.session_uid in uids]


def settle(output: Any) -> None:
    """Undoes all of `prepare` that was for one render only."""
    for helper in with_role(bpy.data.scenes, Role.HELPER):
        job = jobs.get(helper.session_uid)
        is_left_over = job is None and (helper.camera or helper.view_layers[0].use)
        if is_left_over or (job and job.output == output):
            helpers.rest(helper)
            jobs.pop(helper.session_uid, None)
    shadows.remove_twins()
    roots = compositors.trees(output)
    repay(output)
    remove_lent_groups()
    if merger := mergers.pop(output.session_uid, None):
        merger.close()
    for tree in wiring.nested(roots):
        if has_role(tree, Role.TEMPORARY):
            compositors.remove(tree)
        else:
            for node in with_role(tree.nodes, Role.TEMPORARY):
                tree.nodes.remove(node)
    if not jobs:
        for brake in with_role(bpy.data.scenes, Role.TEMPORARY):
            bpy.data.scenes.remove(brake)


def _connect_for_saving(
    output: Any, roots: list[Any], scans: dict[Any, list[Any]], only: Any
) -> dict[Any, Wired]:
    """A multilayer EXR holds every view layer, also those that the compositor does not read."""
    layers = [only] if only else [layer for layer in output.view_layers if layer.use]
    read = [source.layer for source in wiring.sources(roots, output)]
    before = set(roots[0].nodes)
    for layer in layers:
        if layer not in read:
            add_reader(roots[0], output, layer=layer.name)
    wired = connect(output, roots, scans)
    for node in set(roots[0].nodes) - before:
        mark(node, Role.TEMPORARY)
    nodes = {x.view_layer.name: x.nodes[0] for x in wired.values() if x.view_layer in layers}
    mergers[output.session_uid] = multilayer.Merger(output, nodes)
    return wired


def _group_for(scene: Any, sources: list[Any], taken: dict[Any, Wired]) -> Any:
    for node in filter(None, map(wiring.node_after, sources)):
        ours = node.node_tree
        if ours.get(SCENE) == scene and ours not in taken and ours.library is None:
            return ours
    ours = group.new_group()
    ours[SCENE] = scene
    return ours


def _build(ours: Any, job: Job) -> None:
    plan, view_layer = job.plan, job.view_layer
    for key in [SPLATS] + [WORLD] * (plan.backdrop is Backdrop.RENDERED) + [SHADOWS] * plan.shadows:
        if not helpers.is_sound(ours.get(key)):
            ours[key] = helpers.new_helper()
            built.pop(ours.session_uid, None)
    if plan.engine_depth and not view_layer.use_pass_z:
        view_layer.use_pass_z = view_layer[ADDED_DEPTH] = True
        built.pop(ours.session_uid, None)
    purpose = plan, job.viewer.session_uid, view_layer.name, job.scene.render.engine
    if built.get(ours.session_uid) != purpose:
        helpers.offer_passes(ours[SPLATS], passes.extra_passes(plan))
        if plan.shadows:
            shadows.offer_pass(ours[SHADOWS])
        scenes = map(ours.get, (SPLATS, WORLD, SHADOWS))
        inputs = group.Inputs(job.viewer, job.scene, view_layer.name, *scenes)
        group.build(ours, plan, inputs)
        built[ours.session_uid] = purpose


def _start_helpers(ours: Any, job: Job, root: Any) -> None:
    shows: dict[str, Callable[..., None]] = {SPLATS: helpers.show_splats}
    if job.plan.backdrop is Backdrop.RENDERED:
        shows[WORLD] = helpers.show_world
    if job.plan.shadows:
        shows[SHADOWS] = partial(shadows.show, job.output)
    for key, show in shows.items():
        jobs[ours[key].session_uid] = job
        show(ours[key], job.scene, job.view_layer)
        _request(root, ours[key])


def _request(root: Any, scene: Any) -> None:
    """Has a scene rendered, after those requested before. Blender 5.2 does not look into groups.

    A Render Layers node would do too, but each copy of one calls its engine's Python. Blender's
    threads would then do so for this tree and for our group at once, and miscount those calls.
    """
    mark(add_reader(root, scene, "CompositorNodeCryptomatteV2"), Role.TEMPORARY)


def _skip_engine(output: Any, roots: list[Any], found: list[Job]) -> bool:
    """Mutes the Render Layers node if all that the engine would render is a plain world."""
    sources = list(wiring.sources(roots, output))
    if len(found) != 1 or len(sources) != 1 or found[0].plan.needs_engine:
        return False
    node, handlers = sources[0].node, bpy.app.handlers
    if not (
        found[0].scene == output
        and node.type == "R_LAYERS"
        and wiring.feeds_only(node, wiring.node_after(node))
        and sum(layer.use for layer in output.view_layers) == 1
        and not multilayer.is_wanted(output)
        # Other code's frame handlers must be called with the user's scene, which takes its engine.
        and not has_foreign_handlers(handlers.frame_change_pre, handlers.frame_change_post)
    ):
        return False
    lend(output, node, "mute", True)
    if found[0].plan.is_direct and all(map(compositors.is_plain, roots)):
        lend(output, output.render, "compositor_device", "CPU")  # spares a trip to the GPU and back
    return True
