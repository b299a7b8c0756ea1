"""The compute shaders whose threads work together, which wgpu is given as SPIR-V.

Its GLSL front end has no atomics, and on Vulkan its `barrier()` waits only for a subgroup. These
shaders hold no user's code, so scripts/compile_kernels.py has glslang compile them beforehand.
"""

from hashlib import sha256
from pathlib import Path

from ..source import SHADERS, Stage
from .wgpu_interface import WORKGROUP_SIZE, Interface

COMPILED = SHADERS / "spirv"

_PRELUDE = """#version 450
#extension GL_EXT_samplerless_texture_functions : require
#define WORKGROUP shared
"""


def kernel_code(interface: Interface, stage: Stage) -> str:
    return _PRELUDE + WORKGROUP_SIZE + interface.declare(stage)


def compiled_path(stage: Stage, code: str) -> Path:
    """Named after the words of the code, so that what was compiled before an edit never runs."""
    digest = sha256(" ".join(code.split()).encode()).hexdigest()
    return COMPILED / f"{stage.name}.{digest[:12]}.spv"
