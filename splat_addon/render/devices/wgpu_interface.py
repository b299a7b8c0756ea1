"""What a program binds under wgpu, and the GLSL that declares it."""

from typing import Any

from ..source import Resource, Stage
from .base import CONSTANT_ROWS, GROUP_SIZE
from .wgpu_memory import FORMATS

WORKGROUP_SIZE = f"layout(local_size_x = {GROUP_SIZE}) in;\n"

_PARTS = {"int": "x", "ivec2": "xy", "ivec4": "xyzw"}


class Interface:
    """Binding 0 has a row for each uniform. The resources follow, as their stages are declared."""

    def __init__(self, uniforms: tuple[tuple[str, str], ...], raster: bool) -> None:
        self._raster = raster
        self.uniforms = tuple(dict.fromkeys(uniforms))
        self.rows = max(len(self.uniforms), 1)
        self.entries: list[dict[str, Any]] = []
        """Of the bind group's layout."""
        self.names: list[str] = []
        """The bindings from 1 on."""
        self.targets: list[str] = []
        """The bindings that are colour attachments, in order."""
        self._add_entry(buffer={"type": "uniform"})

    def declare(self, stage: Stage) -> str:
        """The stage's code, after its interface."""
        code = f"layout(binding = 0) uniform Uniforms {{ ivec4 uniforms[{self.rows}]; }};\n"
        for row, (kind, name) in enumerate(self.uniforms):
            code += f"#define {name} uniforms[{row}].{_PARTS[kind]}\n"
        return code + "".join(map(self._add_resource, stage.resources)) + stage.code

    def _add_resource(self, resource: Resource) -> str:
        name, kind, memory = resource.name, resource.kind, f"{resource.name}_memory"
        pixel_format = FORMATS.get(kind.upper())
        store_pixel = f"void {name}_store(ivec2 at, vec4 value) {{ %s; }}\n"
        if pixel_format and self._raster:
            self.targets.append(name)
            output = f"layout(location = {len(self.targets) - 1}) out vec4 {memory};\n"
            return output + store_pixel % f"{memory} = value"
        self.names.append(name)
        binding = f"binding = {len(self.entries)}"
        if pixel_format:
            self._add_entry(storage_texture={"access": "write-only", "format": pixel_format})
            image = f"layout({binding}, {kind}) writeonly uniform image2D {memory};\n"
            return image + store_pixel % f"imageStore({memory}, at, value)"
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
        visibility = "VERTEX|FRAGMENT" if self._raster else "COMPUTE"
        self.entries.append({"binding": len(self.entries), "visibility": visibility, **kind})
