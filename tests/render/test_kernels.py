"""The SPIR-V that wgpu runs in place of the compute shaders' GLSL."""

import numpy as np

from scripts.compile_kernels import VARIANTS, kernels
from splat_addon.render.devices.wgpu_kernels import COMPILED
from splat_addon.render.source import SHADERS

# From the SPIR-V specification.
HEADER_WORDS, OP_CONSTANT, OP_CONTROL_BARRIER = 5, 43, 224
WORKGROUP, ACQUIRE_RELEASE, WORKGROUP_MEMORY = 2, 0x8, 0x100


def operands(path, opcode):
    words, at = np.fromfile(path, "<u4").tolist(), HEADER_WORDS
    while at < len(words):
        length, found = divmod(words[at], 1 << 16)
        if found == opcode:
            yield words[at + 1 : at + length]
        at += length


def test_every_kernel_is_compiled_from_its_present_source():
    assert {f"{name}.comp.glsl" for name in VARIANTS} == {
        path.name for path in SHADERS.rglob("*.comp.glsl")
    }
    assert set(COMPILED.glob("*.spv")) == set(kernels()), "Run `make kernels`."


def test_barriers_wait_for_the_whole_workgroup():
    """Pictures from a software driver would not show it."""
    for path in kernels():
        constants = {name: value for _, name, value in operands(path, OP_CONSTANT)}
        barriers = {tuple(map(constants.get, ids)) for ids in operands(path, OP_CONTROL_BARRIER)}
        assert barriers == {(WORKGROUP, WORKGROUP, ACQUIRE_RELEASE | WORKGROUP_MEMORY)}, path.name
