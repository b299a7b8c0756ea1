"""Runs the other programs that a benchmark needs."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import SplatError


def run_program(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> str:
    """What it prints. If it fails, its last complaint is raised."""
    try:
        child = subprocess.run(command, capture_output=True, text=True, env=environment)
    except OSError as error:
        raise SplatError(f"{command[0]} cannot be run: {error.strerror}.") from error
    if child.returncode:
        reason = child.stderr.strip().rpartition("\n")[2]
        raise SplatError(f"{Path(command[0]).name} failed: {reason}")
    return child.stdout
