"""Scans come and go in F12 as meshes do."""

import bpy
import numpy as np
import pytest
import reference
from reference import psnr
from stills import (
    CAMERA,
    CYCLES,
    GREEN,
    MIDDLE,
    RED,
    WORKBENCH,
    add_card,
    add_upright,
    key_change,
    sheet,
    shoot,
    shoot_frames,
    stage,
)

from splat_addon.scene.final import notices
from splat_addon.scene.final.lifecycle import IN_A_RENDER


def in_a_collection(scan):
    collection = bpy.data.collections.new("Scans")
    collection.objects.link(scan)
    return collection


@pytest.mark.parametrize("kind", ["OBJECT", "COLLECTION"])
@pytest.mark.parametrize("engine", [WORKBENCH, CYCLES])
def test_particles_scatter_a_scan(scene, engine, kind):
    stage(scene, engine)
    scan = add_upright(sheet(GREEN, half=0.1, count=5))
    bpy.ops.mesh.primitive_plane_add(size=1.2)
    emitter = bpy.context.object
    emitter.show_instancer_for_render = False
    settings = emitter.modifiers.new("Scatter", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_end, settings.physics_type = 4, 1, "NO"
    settings.emit_from, settings.render_type, settings.particle_size = "VERT", kind, 1
    if kind == "OBJECT":
        settings.instance_object = scan
    else:
        settings.instance_collection = in_a_collection(scan)
    pairs = [
        (sheet(GREEN, half=0.1, count=5), np.array(entry.matrix_world))
        for entry in bpy.context.evaluated_depsgraph_get().object_instances
        if entry.object.original == scan
    ]
    assert len(pairs) == 5
    assert psnr(shoot()[..., :3], reference.render(pairs, CAMERA)[..., :3]) > 45


@pytest.mark.parametrize("engine", [WORKBENCH, CYCLES])
def test_an_instancer_that_the_camera_does_not_see(scene, engine):
    stage(scene, engine)
    scan = add_upright(sheet(GREEN))
    bpy.ops.object.collection_instance_add(collection=in_a_collection(scan).name)
    scene.collection.objects.unlink(scan)
    assert np.allclose(shoot()[..., :3], GREEN, atol=0.02)
    bpy.context.object.visible_camera = False
    assert np.allclose(shoot()[..., :3], GREEN if engine == WORKBENCH else 0, atol=0.02)


@pytest.mark.parametrize("what", ["scan", "mesh"])
def test_what_turns_into_a_holdout_in_an_animation(scene, tmp_path, what):
    stage(scene, CYCLES).render.image_settings.color_mode = "RGBA"
    scan = add_upright(sheet(GREEN))
    key_change(scan if what == "scan" else add_card(RED, (0, 0, -1)), "is_holdout", True)
    first, second = shoot_frames(scene, tmp_path)
    assert first[MIDDLE][..., 3].min() > 0.99
    assert second[MIDDLE].max() < 0.02


@pytest.mark.parametrize("event", IN_A_RENDER)
def test_a_scripts_handler_may_link_objects(scene, tmp_path, event):
    stage(scene).frame_end = 3
    add_upright(sheet(GREEN))

    def link(*_):
        scene.collection.objects.link(bpy.data.objects.new("Empty", None))

    handlers = getattr(bpy.app.handlers, event)
    handlers.append(link)
    frames = shoot_frames(scene, tmp_path)
    handlers.remove(link)
    assert len(frames) == 3
    assert np.allclose(np.array(frames)[..., :3], GREEN, atol=0.02)


def test_a_scan_that_shrinks_to_nothing_is_gone(scene, tmp_path):
    stage(scene)
    scan = add_upright(sheet(GREEN))
    scan.keyframe_insert("scale", frame=1)
    scan.scale, scene.frame_end = (0, 0, 0), 2
    scan.keyframe_insert("scale", frame=2)
    first, second = shoot_frames(scene, tmp_path)
    assert np.allclose(first[..., :3], GREEN, atol=0.02)
    assert second[..., :3].max() == 0
    scene.frame_set(2)
    with pytest.raises(RuntimeError, match="No scan is visible"):
        bpy.ops.export_scene.splat(filepath=str(tmp_path / "a.ply"), scans="VISIBLE")


def test_an_animated_film_cancels_the_render(scene, tmp_path):
    stage(scene)
    add_upright(sheet(GREEN))
    key_change(scene.render, "film_transparent", True)
    assert shoot_frames(scene, tmp_path) == []
    assert "Film > Transparent is animated" in notices.told[0]
