"""Starts the process that holds `pxr`, and waits for its answer."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

from ...cloud.progress import advance
from ...errors import SplatFileError

SUFFIXES = (".usdc", ".usd", ".usda", ".usdz")
LAYER_SIGNATURES = (b"#usda", b"PXR-USDC")
REQUEST, ANSWER = "request.json", "answer.json"
PACKAGE = Path(__file__).parents[2]


def ask(folder: Path, task: str, request: dict[str, Any]) -> Any:
    """Runs a task of `__main__`, which keeps its files in `folder`. Cancelling ends the process."""
    (folder / REQUEST).write_text(json.dumps(request))
    # Blender ignores PYTHONPATH and PYTHONHOME, and so must its Python.
    flags = ["-E"] * sys.flags.ignore_environment
    # By its folder's name: only Blender knows the name that it gives an extension.
    start = "import runpy, sys; sys.path.append(sys.argv[1]); runpy.run_module(sys.argv[2])"
    module = f"{PACKAGE.name}.formats.usd"
    arguments = [str(PACKAGE.parent), module, task, str(folder)]
    command = [sys.executable, *flags, "-P", "-c", start, *arguments]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as child:
        try:
            _wait(child)
        finally:
            child.kill()
    if child.returncode or not (folder / ANSWER).exists():
        cause = "It is damaged, or too large" if task == "read" else "It may be too large"
        raise SplatFileError(f"The USD library gave up on it. {cause} for this computer.")
    answer = json.loads((folder / ANSWER).read_text())
    if "error" in answer:
        raise SplatFileError(answer["error"])
    return answer


def _wait(child: subprocess.Popen[bytes]) -> None:
    began = monotonic()
    while child.returncode is None:
        # The library tells nothing of its progress.
        advance(1 - 3 / (3 + monotonic() - began))
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.02)
    advance(1)
