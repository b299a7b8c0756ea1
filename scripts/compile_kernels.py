"""Compiles shaders/*.comp.glsl into shaders/spirv/, for wgpu. It needs glslang."""

import subprocess
from pathlib import Path

from splat_addon.render.buckets import BLOCK_DEFINES
from splat_addon.render.devices.wgpu_interface import Interface
from splat_addon.render.devices.wgpu_kernels import COMPILED, compiled_path, kernel_code
from splat_addon.render.source import stage

VARIANTS: dict[str, list[tuple[str, ...]]] = {
    "radix_count": [BLOCK_DEFINES],
    "radix_scatter": [BLOCK_DEFINES],
    "offsets": [BLOCK_DEFINES],
    "bin_count": [BLOCK_DEFINES],
    "bin_scatter": [BLOCK_DEFINES],
    "marks": [()],
    "tiles": [(), ("PASSES",), ("RAYS",), ("PASSES", "RAYS")],
}


def kernels() -> dict[Path, str]:
    """Each file that there should be, and its GLSL."""
    found = {}
    for name, variants in VARIANTS.items():
        for defines in variants:
            shader = stage(f"{name}.comp.glsl", defines=defines)
            code = kernel_code(Interface(shader.uniforms, raster=False), shader)
            found[compiled_path(shader, code)] = code
    return found


def main() -> None:
    wanted = kernels()
    for path, code in wanted.items():
        command = ["glslangValidator", "-V", "-g0", "--quiet", "--stdin", "-S", "comp", "-o"]
        subprocess.run([*command, path], input=code, text=True, check=True)
    for stale in set(COMPILED.iterdir()) - set(wanted):
        stale.unlink()


if __name__ == "__main__":
    main()
