"""Takes Blender's geometry to the GPU, for the passes that draw a mesh's depth themselves."""

from typing import Any

import gpu
import numpy as np


def read_rows(items: Any, member: str, dtype: Any, width: int) -> Any:
    """One member of each item of a Blender collection, as (items, width)."""
    values = np.empty((len(items), width), dtype)
    items.foreach_get(member, values.reshape(-1))
    return values


def make_batch(elements: Any, **vectors: Any) -> gpu.types.GPUBatch:
    """Triangles or lines, as rows of indices into vertex attributes of three floats each."""
    layout = gpu.types.GPUVertFormat()
    for name in vectors:
        layout.attr_add(id=name, comp_type="F32", len=3, fetch_mode="FLOAT")
    vertices = gpu.types.GPUVertBuf(layout, len(vectors["position"]))
    for name, values in vectors.items():
        vertices.attr_fill(name, values)
    kind: Any = "TRIS" if elements.shape[1] == 3 else "LINES"
    indices = gpu.types.GPUIndexBuf(type=kind, seq=elements)
    return gpu.types.GPUBatch(type=kind, buf=vertices, elem=indices)
