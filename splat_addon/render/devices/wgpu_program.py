"""Compiles shader stages with wgpu's GLSL front end; see wgpu_kernels.py for the exceptions."""

import re
from typing import Any

import numpy as np
import wgpu

from ...errors import ShaderError
from ..source import Stage
from .base import MAP_IN_COMPUTE, QUAD_CORNER
from .wgpu_interface import WORKGROUP_SIZE, Interface
from .wgpu_kernels import compiled_path, kernel_code
from .wgpu_memory import FORMATS

# The front end takes packSnorm2x16 for packUnorm2x16, so it is replaced.
_PRELUDE = """#version 450
uint pack_snorm_pair(vec2 pair) {
  ivec2 steps = ivec2(round(clamp(pair, -1.0, 1.0) * 32767.0));
  return (uint(steps.x) & 0xFFFFu) | (uint(steps.y) << 16u);
}
#define packSnorm2x16 pack_snorm_pair
"""
# In WebGPU, the first row of an image is at y = 1.
_QUAD_VERTEX = """
void main() {
  vec2 position = quad_corner(uint(gl_InstanceIndex), uint(gl_VertexIndex));
  gl_Position = vec4(position.x, -position.y, 0.0, 1.0);
}
"""
_LINE = re.compile(r"^#line (\d+)$", re.MULTILINE)
_UNPARSED = re.compile(r"kind: (.*?), meta: Span \{ start: (\d+)")
_INVALID = re.compile(r"  = (.*)")
_OVER = {"src_factor": "one", "dst_factor": "one-minus-src-alpha", "operation": "add"}


class Program:
    """A pipeline, and how to bind each of its names."""

    def __init__(self, gpu: Any, first: Stage, second: Stage | None, mode: str) -> None:
        """`mode` is `compute`, `map`, or `quads` with two stages."""
        self._gpu = gpu
        uniforms = first.uniforms + (second.uniforms if second else ())
        uniforms += (("ivec2", "u_span"),) if mode == "map" else ()
        self.interface = Interface(uniforms, raster=second is not None)
        self._values = np.zeros((self.interface.rows, 4), np.int32)
        self._uniform_buffer = gpu.create_buffer(size=self._values.nbytes, usage="UNIFORM|COPY_DST")
        self._code = ""
        try:
            self.pipeline = self._quads(first, second) if second else self._compute(first, mode)
        except wgpu.GPUError as error:
            message = f"wgpu cannot compile the {first.name} shader"
            raise ShaderError(message, _renumbered(str(error), self._code)) from error

    def bind_group(self, bindings: dict[str, Any]) -> Any:
        for row, (_, name) in zip(self._values, self.interface.uniforms, strict=False):
            row[: np.size(bindings[name])] = bindings[name]
        self._gpu.queue.write_buffer(self._uniform_buffer, 0, self._values)
        resources = [self._uniform_buffer, *(bindings[x].resource for x in self.interface.names)]
        entries = [{"binding": i, "resource": each} for i, each in enumerate(resources)]
        return self._gpu.create_bind_group(layout=self._group_layout, entries=entries)

    def _compute(self, stage: Stage, mode: str) -> Any:
        if mode == "map":
            code = WORKGROUP_SIZE + self.interface.declare(stage) + MAP_IN_COMPUTE
            compute = self._module("comp", code)
        else:
            compute = self._kernel(stage)
        return self._gpu.create_compute_pipeline(layout=self._layout(), compute=compute)

    def _kernel(self, stage: Stage) -> dict[str, Any]:
        path = compiled_path(stage, kernel_code(self.interface, stage))
        if not path.exists():
            raise ShaderError(f"the {stage.name} shader has changed since `make kernels` was run")
        module = self._gpu.create_shader_module(code=path.read_bytes())
        return {"module": module, "entry_point": "main"}

    def _quads(self, vertex: Stage, fragment: Stage) -> Any:
        def varyings(direction: str) -> str:
            return "".join(
                f"layout(location = {i}) {interpolation} {direction} {kind} {name};\n"
                for i, (interpolation, kind, name) in enumerate(vertex.varyings)
            )

        vertex_code = varyings("out") + self.interface.declare(vertex) + QUAD_CORNER + _QUAD_VERTEX
        fragment_code = varyings("in") + self.interface.declare(fragment)
        targets = [
            {"format": FORMATS[output.kind.upper()], "blend": {"color": _OVER, "alpha": _OVER}}
            for output in fragment.outputs
        ]
        return self._gpu.create_render_pipeline(
            layout=self._layout(),
            vertex=self._module("vert", vertex_code),
            fragment={**self._module("frag", fragment_code), "targets": targets},
        )

    def _module(self, label: str, code: str) -> dict[str, Any]:
        self._code = _PRELUDE + code
        known = _LINE.sub(lambda directive: " " * len(directive[0]), self._code)
        module = self._gpu.create_shader_module(label=label, code=known)
        return {"module": module, "entry_point": "main"}

    def _layout(self) -> Any:
        self._group_layout = self._gpu.create_bind_group_layout(entries=self.interface.entries)
        return self._gpu.create_pipeline_layout(bind_group_layouts=[self._group_layout])


def _renumbered(complaint: str, code: str) -> str:
    """As `:LINE: Error: WHAT`, by the `#line` directives, which the front end does not follow.

    It says where it could not parse, but not where types do not match.
    """
    found = _UNPARSED.search(complaint)
    if found is None:
        invalid = _INVALID.search(complaint)
        return f":0: Error: {invalid[1]}" if invalid else complaint
    number = 1
    for line in code[: int(found[2])].split("\n")[:-1]:
        number = int(directive[1]) if (directive := _LINE.match(line)) else number + 1
    return f":{number}: Error: {found[1]}"
