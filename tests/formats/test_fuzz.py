"""A short run of tests/fuzzing.py, in a process of its own because of the caps that it sets."""

import json
import os
import subprocess
import sys

import pytest
from fuzzing import KINDS

USD = [kind for kind in KINDS if kind.startswith("usd")]


@pytest.mark.parametrize(
    ("kinds", "count"), [([kind for kind in KINDS if kind not in USD], 100), (USD, 1)]
)
def test_mutated_files_are_read_or_refused(request, kinds, count):
    command = [sys.executable, "tests/fuzzing.py", "0", str(count), *kinds]
    # BLAS reserves memory for each core, which would count against the cap.
    environment = os.environ | {"PYTHONPATH": ".", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(
        command, cwd=request.config.rootpath, env=environment, capture_output=True, text=True
    )
    assert (child.returncode, child.stderr) == (0, "")
    for kind, tally in json.loads(child.stdout).items():
        assert sum(tally.values()) == count
        # The mutations neither all miss nor all destroy.
        assert count == 1 or tally.keys() == {"read", "refused"}, kind
