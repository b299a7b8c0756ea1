"""Drivers that refuse shaders or run them wrongly, and scenes that are too large."""

import gc
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from reference import psnr, random_cloud, render

from splat_addon.errors import CapacityError, DeviceError
from splat_addon.render import Collection, Instance, Look, Modifier, Renderer, Settings, SplatData
from splat_addon.render.devices import wgpu_memory
from splat_addon.render.devices.choose import open_device
from splat_addon.render.devices.wgpu import wgpu_device

CLOUD = random_cloud(800)


def faulty(device, spoil):
    """A second real device, whose shaders `spoil(code, mode)` rewrites before they compile."""

    class Faulty(type(device)):
        def _compile(self, first, second, mode):
            return super()._compile(replace(first, code=spoil(first.code, mode)), second, mode)

    result = Faulty()
    result.prefers_tiles = True  # as on a real GPU
    return result


def no_compute(code, mode):
    return "refused" if mode.startswith("compute") else code


def no_workgroup_memory(code, _):
    return code.replace("WORKGROUP", "threadgroup")


def wrong_sort(code, _):
    return code.replace("return (pair.y >> uint(u_shift)) & 255u", "return pair.x & 255u")


def wrong_tiles(code, _):
    return code.replace("picked[me] = hits", "picked[me] = ~hits")


def no_tiles_with_passes(code, _):
    return "refused" if "#define PASSES" in code and "picked" in code else code


def check(renderer, camera, settings, path):
    view = renderer.view()
    collection = Collection([(SplatData(renderer.device, CLOUD), Instance(np.eye(4)))])
    picture = view.draw(collection, camera, settings).color.read()
    assert view.path == path
    assert psnr(picture, render([(CLOUD, np.eye(4))], camera)) > 52


@pytest.mark.parametrize(
    ("spoil", "path", "reason"),
    [
        (no_compute, ("CPU", "QUADS"), "cannot compile"),
        (no_workgroup_memory, ("CPU", "QUADS"), "cannot compile"),
        (wrong_sort, ("CPU", "QUADS"), "wrongly"),
        (wrong_tiles, ("GPU", "QUADS"), "wrongly"),
    ],
)
def test_the_self_test_lands_on_a_path_that_works_and_tries_once(
    device, camera, spoil, path, reason
):
    renderer = Renderer(faulty(device, spoil))
    check(renderer, camera, Settings(), path)
    notice, compiles = renderer.notice, renderer.device.compiles
    assert reason in notice
    check(renderer, camera, Settings(), path)
    assert (renderer.notice, renderer.device.compiles) == (notice, compiles)


def test_wgpu_starts_with_tiles_and_runs_no_kernel_from_before_an_edit(camera):
    check(
        Renderer(faulty(wgpu_device(), lambda code, _: code)), camera, Settings(), ("GPU", "TILES")
    )
    renderer = Renderer(faulty(wgpu_device(), wrong_tiles))
    check(renderer, camera, Settings(), ("GPU", "QUADS"))
    assert "make kernels" in renderer.notice


def test_a_path_that_fails_later_gives_way(device, camera):
    renderer = Renderer(faulty(device, no_tiles_with_passes))
    check(renderer, camera, Settings(), ("GPU", "TILES"))
    assert renderer.notice is None
    check(renderer, camera, Settings(passes=True), ("GPU", "QUADS"))
    assert "tiles shader" in renderer.notice


def test_a_projection_that_fails_leaves_the_others_working(device, camera):
    renderer = Renderer(faulty(device, lambda code, _: code.replace("find_outline(c", "refused(c")))
    collection = Collection([(SplatData(renderer.device, CLOUD), Instance(np.eye(4)))])
    with pytest.raises(DeviceError, match="project shader"):
        renderer.view().draw(collection, replace(camera, panorama="EQUIDISTANT"))
    check(renderer, camera, Settings(), ("GPU", "TILES"))


def test_a_function_that_fails_only_in_its_chain_takes_no_other_with_it(device, camera):
    def spoil(code, _):
        return "refused" if "project_splat" in code and "0.125" in code else code

    source = "Splat modify(Splat s, Context c) { s.opacity *= %s; return s; }"
    uses = Modifier(source % "0.125", name="mine")(), Modifier(source % "0.0")()
    view = Renderer(device := faulty(device, spoil)).view()
    collection = Collection([(SplatData(device, CLOUD), Instance(np.eye(4), Look(modifiers=uses)))])
    assert not view.draw(collection, camera).color.read().any()
    assert view.errors == ["mine: the driver cannot run it with the others."]


def test_a_driver_on_which_nothing_works_gets_one_error(device, camera):
    view = Renderer(faulty(device, lambda *_: "refused")).view()
    with pytest.raises(DeviceError, match="cannot be drawn on"):
        view.draw(Collection([]), camera)


def test_too_many_splats_are_refused_with_both_numbers(any_device, camera):
    data = SplatData(any_device, random_cloud(100_000, sh_degree=0))
    collection = Collection((data, Instance(np.eye(4))) for _ in range(2000))
    with pytest.raises(CapacityError, match=f"200,000,000 splats.*{any_device.most_splats:,}"):
        Renderer(any_device).view().draw(collection, camera)


def test_too_large_a_picture_is_refused_with_both_numbers(any_device, camera):
    with pytest.raises(CapacityError, match=f"100,000 pixels.*{any_device.largest_image:,}"):
        Renderer(any_device).view().draw(Collection([]), replace(camera, size=(100_000, 8)))


def test_too_long_an_array_is_refused_with_both_numbers(any_device):
    most = any_device.longest_buffer("vec4")
    with pytest.raises(CapacityError, match=f"{most + 1:,} elements.*{most:,}"):
        any_device.buffer("vec4", most + 1)


@pytest.mark.parametrize("pixel_format", ["RGBA16F", "RGBA32F"])
def test_wgpu_reads_a_picture_that_no_buffer_holds(monkeypatch, pixel_format):
    monkeypatch.setattr(wgpu_memory, "BAND_BYTES", 200)
    pixels = np.arange(11 * 5 * 4, dtype=np.float32).reshape(11, 5, 4)
    found = wgpu_device().image((5, 11), pixel_format, pixels).read()
    assert found.dtype == np.float32
    assert np.array_equal(found, pixels)


def test_a_misspelt_device_is_refused():
    with pytest.raises(DeviceError, match="no device 'WGPU'"):
        open_device("WGPU")


EXHAUST = """
import resource, sys
from splat_addon.errors import CapacityError
from splat_addon.render.devices.choose import open_device
device = open_device(sys.argv[1])
device.finish()
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000, -1))
try:
    held = [device.buffer("uvec4", 8_000_000) for _ in range(4)]
except CapacityError as error:
    print(error)
"""


def test_running_out_of_memory_is_an_error_with_both_numbers(any_device, request):
    if not any_device.is_software or "OpenGL" in any_device.name:
        pytest.skip("only a software Vulkan driver can be made to report a lack of memory")
    command = [sys.executable, "-c", EXHAUST, "wgpu" if "wgpu" in any_device.name else "blender"]
    output = subprocess.check_output(command, cwd=request.config.rootpath, text=True, timeout=60)
    assert re.search(r"out of memory: the splats hold \d+ MB and need 128 MB more", output)


def test_without_wgpu_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "wgpu", None)
    with pytest.raises(DeviceError, match="pip install"):
        wgpu_device.__wrapped__()


def test_a_new_device_draws_after_another_was_freed(device, camera):
    """As when the add-on is enabled again: new shaders take the addresses of freed ones."""
    cloud = random_cloud(50)
    for _ in range(12):
        again = type(device)()
        collection = Collection([(SplatData(again, cloud), Instance(np.eye(4)))])
        view = Renderer(again).view()
        picture = view.draw(collection, camera, Settings("GPU", "QUADS")).color.read()
        assert view.path == ("GPU", "QUADS")
        assert psnr(picture, render([(cloud, np.eye(4))], camera)) > 52
        del again, collection, view
        gc.collect()
