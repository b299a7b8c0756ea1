"""The `splat` command.

Each subcommand is a module with `add_parser(subparsers)`, which adds a parser under the module's
own name, and `run(args)`, which may return an exit status.
"""

import argparse
import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import TextIOWrapper
from typing import Any, NoReturn

from ..errors import SplatError
from . import align, bench, convert, demo, doctor, info, render

COMMANDS = (render, info, convert, align, demo, bench, doctor)

type Subparsers = argparse._SubParsersAction[argparse.ArgumentParser]


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Before Python 3.14, argparse takes -1e-05 for an option. Programs print numbers so.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise SplatError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        # On Windows, a pipe has a code page, which lacks most letters that a name can have.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="splat", description="Inspect, convert and render Gaussian splat scans.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.add_parser(subparsers)
    commands = {command.__name__.rpartition(".")[2]: command for command in COMMANDS}
    try:
        with _exiting_on_signals():
            args = parser.parse_args(argv)
            status = commands[args.command].run(args) or 0
        print(end="", flush=True)
        return status
    except BrokenPipeError:
        # As `| head` causes. Python would complain again when it flushes on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except SplatError as error:
        print("splat:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except MemoryError:
        print("splat: There is not enough memory for it.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """A job that is stopped then clears away its half-written file, as it does after Ctrl+C."""
    with ExitStack() as undo:
        for each in signal.Signals:
            # Windows has no SIGHUP, and under `nohup` it stays ignored.
            if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
                signal.signal(each, lambda number, _: sys.exit(128 + number))
                undo.callback(signal.signal, each, signal.SIG_DFL)
        yield
