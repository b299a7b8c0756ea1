"""The process that holds `pxr`. Its last arguments are a task and the folder with the request."""

import json
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...errors import SplatError
from .child import ANSWER, REQUEST

MISSING = (
    "USD needs the `pxr` library, which is not installed. The Blender from blender.org has it; "
    "without Blender, run pip install 'splat-addon[usd]'."
)


def _answer(task: str, folder: Path) -> Any:
    if not find_spec("pxr") and find_spec("bpy"):
        import_module("bpy").utils.expose_bundled_modules()
    if not find_spec("pxr"):
        return {"error": MISSING}
    from pxr import Tf

    from . import layers, stage_reading, stage_writing

    run = {"read": stage_reading.read, "write": stage_writing.write}[task]
    try:
        return run(folder, json.loads((folder / REQUEST).read_text()))
    except SplatError as error:
        return {"error": str(error)}
    except OSError as error:
        return {"error": f"{error.strerror or error}."}
    except Tf.ErrorException as error:
        return {"error": f"The USD library cannot {task} it: {layers.cause_of(error)[:120]}."}


_folder = Path(sys.argv[-1])
(_folder / ANSWER).write_text(json.dumps(_answer(sys.argv[-2], _folder)))
# Taking a large stage apart is slow, and gains nothing.
os._exit(0)
