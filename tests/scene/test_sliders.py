"""Dragging a setting's slider does not have the scan read again."""

import bpy
import pytest

from splat_addon.scene import storage
from splat_addon.scene.changes import changes
from splat_addon.scene.gather import Gatherer
from splat_addon.scene.looks.crops import add_crop


@pytest.fixture
def drawn(device):
    gatherer = Gatherer(device)
    return lambda: gatherer.collection(bpy.context.evaluated_depsgraph_get()).pairs[0]


def drag(viewport, scan, opacity):
    with bpy.context.temp_override(area=viewport.area, region=viewport.region):
        scan.splats.opacity = opacity


def test_a_drag_reads_no_splat(add, drawn, viewport, monkeypatch):
    scan = add()
    data, _ = drawn()
    monkeypatch.delattr(storage, "fingerprint")
    for opacity in (0.5, 0.25):
        drag(viewport, scan, opacity)
        assert (drawn()[0], drawn()[1].look.opacity) == (data, opacity)


@pytest.mark.parametrize("together", [False, True])
def test_an_edit_during_a_drag_is_not_lost(add, drawn, viewport, together):
    scan = add()
    drawn()
    drag(viewport, scan, 0.5)
    if not together:
        drawn()
    scan.data.attributes["position"].data[0].vector = 50, 0, 0
    scan.data.update_tag()
    if together:
        drawn()
        assert not changes.is_followed(scan.data)
        changes.settle()
    assert drawn()[0].bounds[1, 0] == 50


def test_dragging_a_crop_reads_no_splat(add, drawn, monkeypatch):
    crop = add_crop([add()])
    _, instance = drawn()
    before = instance.look
    monkeypatch.delattr(storage, "fingerprint")
    crop.location.x += 0.5
    assert drawn()[1].look != before
