import json
import sys

from splat_addon.cli import main
from splat_addon.render.devices.wgpu import wgpu_device


def test_every_path_is_tried_on_both_devices(capsys):
    assert main(["doctor", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    for name in ("blender", "wgpu"):
        assert list(report["devices"][name]["paths"].values()) == ["ok"] * 4


def test_a_machine_that_cannot_draw_is_told_why(monkeypatch, capsys):
    wgpu_device.cache_clear()
    for name in ("bpy", "wgpu"):
        monkeypatch.setitem(sys.modules, name, None)
    assert main(["doctor"]) == 1
    text = capsys.readouterr().out
    assert "pip install 'wgpu" in text
    assert "bpy module is not installed" in text
