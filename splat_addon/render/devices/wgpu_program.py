"""Compiles shader stages with wgpu's GLSL front end; see shaders/wgsl/ for the exceptions."""

import re
from typing import Any

import numpy as np
import wgpu

from ...errors import ShaderError
from ..source import SHADERS, Resource, Stage, glsl
from .base import BLOCK, CONSTANT_ROWS, GROUP_SIZE, MAP_IN_COMPUTE, QUAD_CORNER
from .wgpu_memory import FORMATS

# The front end takes packSnorm2x16 for packUnorm2x16, so it is replaced.
_PRELUDE = """#version 450
uint pack_snorm_pair(vec2 pair) {
  ivec2 steps = ivec2(round(clamp(pair, -1.0, 1.0) * 32767.0));
  return (uint(steps.x) & 0xFFFFu) | (uint(steps.y) << 16u);
}
#define packSnorm2x16 pack_snorm_pair
"""
_COMPUTE = f"layout(local_size_x = {GROUP_SIZE}) in;\n"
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
_WGSL_TYPES = {"uint": "u32", "uvec2": "vec2u"}
_PARTS = {"int": "x", "ivec2": "xy", "ivec4": "xyzw"}


class Program:
    """A pipeline, and how to bind each of its names."""

    def __init__(self, gpu: Any, first: Stage, second: Stage | None, mode: str) -> None:
        """`mode` is `compute`, `map`, or `quads` with two stages."""
        self._gpu = gpu
        self._visibility = "VERTEX|FRAGMENT" if second else "COMPUTE"
        self._uniforms = list(dict.fromkeys(first.uniforms + (second.uniforms if second else ())))
        self._uniforms += [("ivec2", "u_span")] if mode == "map" else []
        self._values = np.zeros((len(self._uniforms) + 1, 4), np.int32)
        self._uniform_buffer = gpu.create_buffer(size=self._values.nbytes, usage="UNIFORM|COPY_DST")
        self._entries: list[dict[str, Any]] = []
        self._add_entry(buffer={"type": "uniform"})
        self._names: list[str] = []
        self._code = ""
        self.targets: list[str] = []
        """The bindings that are colour attachments, in order."""
        try:
            self.pipeline = self._quads(first, second) if second else self._compute(first, mode)
        except wgpu.GPUError as error:
            message = f"wgpu cannot compile the {first.name} shader"
            raise ShaderError(message, _renumbered(str(error), self._code)) from error

    def bind_group(self, bindings: dict[str, Any]) -> Any:
        for row, (_, name) in zip(self._values, self._uniforms, strict=False):
            row[: np.size(bindings[name])] = bindings[name]
        self._gpu.queue.write_buffer(self._uniform_buffer, 0, self._values)
        resources = [self._uniform_buffer, *(bindings[name].resource for name in self._names)]
        entries = [{"binding": i, "resource": each} for i, each in enumerate(resources)]
        return self._gpu.create_bind_group(layout=self._group_layout, entries=entries)

    def _compute(self, stage: Stage, mode: str) -> Any:
        if "barrier()" in stage.code:
            module = self._gpu.create_shader_module(code=self._twin(stage))
            compute = {"module": module, "entry_point": "main"}
        else:
            main = MAP_IN_COMPUTE if mode == "map" else ""
            compute = self._module("comp", _COMPUTE + self._declare(stage) + main)
        return self._gpu.create_compute_pipeline(layout=self._layout(), compute=compute)

    def _twin(self, stage: Stage) -> str:
        """WGSL for a kernel whose threads work together. Its bindings are all buffers."""
        file = f"wgsl/{stage.name}.wgsl"
        if not (SHADERS / file).exists():
            raise ShaderError("wgpu has no tile rasteriser")
        code = f"const BLOCK = {BLOCK}u;\n"
        code += f"@group(0) @binding(0) var<uniform> uniforms: array<vec4i, {len(self._values)}>;\n"
        for row, (_, name) in enumerate(self._uniforms):
            code += f"fn {name}() -> i32 {{ return uniforms[{row}].x; }}\n"
        for each in stage.resources:
            access = "read" if each.access == "read" else "read_write"
            code += f"@group(0) @binding({len(self._entries)}) var<storage, {access}> "
            code += f"{each.name}: array<{_WGSL_TYPES[each.kind]}>;\n"
            self._add_resource(each)
        return code + glsl(file)

    def _quads(self, vertex: Stage, fragment: Stage) -> Any:
        def varyings(direction: str) -> str:
            return "".join(
                f"layout(location = {i}) {interpolation} {direction} {kind} {name};\n"
                for i, (interpolation, kind, name) in enumerate(vertex.varyings)
            )

        vertex_code = varyings("out") + self._declare(vertex) + QUAD_CORNER + _QUAD_VERTEX
        fragment_code = varyings("in") + self._declare(fragment)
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
        self._group_layout = self._gpu.create_bind_group_layout(entries=self._entries)
        return self._gpu.create_pipeline_layout(bind_group_layouts=[self._group_layout])

    def _declare(self, stage: Stage) -> str:
        """The stage's code, after its interface."""
        code = f"layout(binding = 0) uniform Uniforms {{ ivec4 uniforms[{len(self._values)}]; }};\n"
        for row, (kind, name) in enumerate(self._uniforms):
            code += f"#define {name} uniforms[{row}].{_PARTS[kind]}\n"
        return code + "".join(map(self._add_resource, stage.resources)) + stage.code

    def _add_resource(self, resource: Resource) -> str:
        name, kind, memory = resource.name, resource.kind, f"{resource.name}_memory"
        if kind.upper() in FORMATS:
            self.targets.append(name)
            return (
                f"layout(location = {len(self.targets) - 1}) out vec4 {memory};\n"
                f"void {name}_store(ivec2 at, vec4 value) {{ {memory} = value; }}\n"
            )
        self._names.append(name)
        binding = f"binding = {len(self._entries)}"
        if kind == "constants":
            self._add_entry(buffer={"type": "uniform"})
            return (
                f"layout({binding}) uniform {name}_block {{ vec4 {memory}[{CONSTANT_ROWS}]; }};\n"
                f"vec4 {name}_load(int at) {{ return {memory}[at]; }}\n"
            )
        if kind == "image":
            self._add_entry(texture={"sample_type": "unfilterable-float"})
            return (
                f"layout({binding}) uniform texture2D {memory};\n"
                f"vec4 {name}_load(ivec2 at) {{ return texelFetch({memory}, at, 0); }}\n"
            )
        read_only = resource.access == "read"
        self._add_entry(buffer={"type": "read-only-storage" if read_only else "storage"})
        store = f"void {name}_store(uint at, {kind} value) {{ {memory}[at] = value; }}\n"
        return (
            f"layout({binding}, std430) {'readonly' if read_only else ''} buffer {name}_block "
            f"{{ {kind} {memory}[]; }};\n"
            f"{kind} {name}_load(uint at) {{ return {memory}[at]; }}\n"
        ) + ("" if read_only else store)

    def _add_entry(self, **kind: dict[str, str]) -> None:
        self._entries.append(
            {"binding": len(self._entries), "visibility": self._visibility, **kind}
        )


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
