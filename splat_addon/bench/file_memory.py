"""Prints the peak memory of reading a scan, and of writing it if a second path is given.

It runs in a fresh process, on Linux. The figure is a multiple of the cloud's own size.
"""

import re
import sys
from pathlib import Path

from .. import formats


def peak_bytes() -> int:
    # Unlike ru_maxrss, this does not start from the parent's peak.
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main(source: str, target: str | None = None) -> None:
    before = peak_bytes()
    cloud = formats.read(source)
    if target:
        formats.write(target, cloud)
    print((peak_bytes() - before) / cloud.nbytes)


if __name__ == "__main__":
    main(*sys.argv[1:])
