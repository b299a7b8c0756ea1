"""Compiles shader stages with Blender's `gpu` module, for OpenGL, Vulkan and Metal alike."""

from contextlib import nullcontext
from typing import Any

import gpu

from ...errors import ShaderError
from ..source import Resource, Stage
from .base import CHANNELS, CONSTANT_ROWS, GROUP_SIZE, MAP_IN_COMPUTE, QUAD_CORNER, Binding
from .blender_memory import ELEMENT_IN_SQUARE, FORMATS, TEXEL_IN_ROW, TEXEL_IN_SQUARE
from .console import captured_console

_NARROW = {1: ".x", 2: ".xy", 4: ""}
_WIDEN = {1: "value, 0u, 0u, 0u", 2: "value, 0u, 0u", 4: "value"}

_MAP_VERTEX = """
void main() {
  gl_Position = vec4(float(number & 1) * 2.0 - 1.0, float(number >> 1) * 2.0 - 1.0, 0.0, 1.0);
}
"""
_MAP_FRAGMENT = f"""
void main() {{
  ivec2 texel = ivec2(gl_FragCoord.xy);
  int index = {ELEMENT_IN_SQUARE};
  if (index < u_span.x || index >= u_span.y) {{ discard; }}
  else {{ element(uint(index)); }}
}}
"""
_QUAD_VERTEX = """
void main() { gl_Position = vec4(quad_corner(uint(gl_InstanceID), uint(number)), 0.0, 1.0); }
"""

type Setter = tuple[str, str, str, str | None]
"""The shader's method, the name in GLSL, the binding's name, and its attribute to pass."""


class Program:
    """A compiled shader, and how to bind each of its names."""

    def __init__(self, first: Stage, second: Stage | None, mode: str) -> None:
        """`mode` is `compute`, `compute map`, `fragment map`, or `quads` with two stages."""
        self._info: Any = gpu.types.GPUShaderCreateInfo()
        self._setters: list[Setter] = []
        self._slots = {"image": 0, "sampler": 0}
        self.targets: list[str] = []
        """The bindings that are colour attachments, in order."""
        if mode.endswith("map"):
            self._add_uniform("ivec2", "u_span")
        if mode.startswith("compute"):
            self._describe_compute(first, MAP_IN_COMPUTE if mode.endswith("map") else "")
        elif second is None:
            self._describe_raster(_MAP_VERTEX, self._declare(first, raster=True) + _MAP_FRAGMENT)
        else:
            self._describe_quads(first, second)
        log: list[str] = []
        is_refused = "WORKGROUP" in first.code and gpu.platform.backend_type_get() == "METAL"
        try:
            with captured_console(log) if first.has_user_code or is_refused else nullcontext():
                self.shader = gpu.shader.create_from_info(self._info)
        except Exception as error:  # Blender raises the base class
            message = f"the driver cannot compile the {first.name} shader"
            raise ShaderError(message, "".join(log)) from error
        # OpenGL drops the uniforms that a shader does not use, and Blender then refuses them.
        self._setters = [
            each for each in self._setters if each[0] != "uniform_int" or self._has_uniform(each[1])
        ]

    def _has_uniform(self, name: str) -> bool:
        try:
            self.shader.uniform_from_name(name)
        except ValueError:
            return False
        return True

    def bind(self, bindings: dict[str, Binding]) -> None:
        shader = self.shader
        shader.bind()
        for method, glsl_name, name, attribute in self._setters:
            value = bindings[name]
            getattr(shader, method)(glsl_name, getattr(value, attribute) if attribute else value)

    def _describe_compute(self, stage: Stage, main: str) -> None:
        # Blender strips a plain `shared` from the source, but not from a define. Metal's wrapper
        # makes every global a class member, where workgroup memory cannot be: there this fails.
        self._info.define("WORKGROUP", "shared")
        self._info.local_group_size(GROUP_SIZE, 1, 1)
        self._info.compute_source(self._declare(stage, raster=False) + main)

    def _describe_quads(self, vertex: Stage, fragment: Stage) -> None:
        varyings: Any = gpu.types.GPUStageInterfaceInfo("varyings")
        for interpolation, kind, name in vertex.varyings:
            getattr(varyings, interpolation)(kind.upper(), name)
        if vertex.varyings:  # OpenGL refuses an empty block
            self._info.vertex_out(varyings)
        self._describe_raster(
            self._declare(vertex, raster=True) + QUAD_CORNER + _QUAD_VERTEX,
            self._declare(fragment, raster=True),
        )

    def _describe_raster(self, vertex: str, fragment: str) -> None:
        self._info.vertex_in(0, "INT", "number")
        self._info.vertex_source(vertex)
        self._info.fragment_source(fragment)

    def _declare(self, stage: Stage, raster: bool) -> str:
        """Declares the stage's interface, and returns its code after the functions for that."""
        for kind, name in stage.uniforms:
            self._add_uniform(kind, name)
        return "".join(self._add_resource(each, raster) for each in stage.resources) + stage.code

    def _add_uniform(self, kind: str, name: str) -> None:
        if self._is_new(("uniform_int", name, name, None)):
            self._info.push_constant(kind.upper(), name)

    def _is_new(self, setter: Setter) -> bool:
        """Adds it, unless the program's other stage has."""
        is_new = setter not in self._setters
        self._setters += [setter] * is_new
        return is_new

    def _add_resource(self, resource: Resource, raster: bool) -> str:
        name, kind, memory = resource.name, resource.kind, f"{resource.name}_memory"
        if kind == "constants":
            if self._is_new(("uniform_block", memory, name, "block")):
                self._info.typedef_source(f"struct Rows {{ vec4 rows[{CONSTANT_ROWS}]; }};")
                self._info.uniform_buf(0, "Rows", memory)
            return f"vec4 {name}_load(int at) {{ return {memory}.rows[at]; }}\n"

        element, index = (kind, "uint") if kind in FORMATS else ("vec4", "ivec2")
        integer, channels = element.startswith("u"), CHANNELS[element]
        texel = TEXEL_IN_SQUARE if integer else TEXEL_IN_ROW if kind in FORMATS else "at"
        wide = f"{'uvec4' if integer else 'vec4'}({_WIDEN[channels]})"
        texture_type = "UINT_2D" if integer else "FLOAT_2D"
        load = f"{element} {name}_load({index} at) {{ return %s{_NARROW[channels]}; }}\n"
        store = f"void {name}_store({index} at, {element} value) {{ %s; }}\n"

        if resource.access == "read":
            self._info.sampler(self._next_slot("sampler"), texture_type, memory)
            self._setters.append(("uniform_sampler", memory, name, "texture"))
            return load % f"texelFetch({memory}, {texel}, 0)"
        if raster:
            self._info.fragment_out(len(self.targets), element.upper(), memory)
            self.targets.append(name)
            return store % f"{memory} = value"
        modify = resource.access == "modify"
        self._info.image(
            self._next_slot("image"),
            FORMATS.get(kind, kind.upper()),
            texture_type,
            memory,
            qualifiers={"READ", "WRITE"} if modify else {"WRITE"},
        )
        self._setters.append(("image", memory, name, "texture"))
        functions = store % f"imageStore({memory}, {texel}, {wide})"
        return functions + (load % f"imageLoad({memory}, {texel})" if modify else "")

    def _next_slot(self, kind: str) -> int:
        self._slots[kind] += 1
        return self._slots[kind] - 1
