"""Lets long work say how far it is, and lets whoever watches stop it.

Work calls `advance` and `part` without knowing whether anyone watches.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple


class Cancelled(BaseException):
    """Raised inside work that its watcher has stopped. Like Ctrl+C, it is no error."""


@dataclass
class Watcher:
    """Any thread may read `fraction`, which never falls, and set `cancelled`."""

    fraction: float = 0.0
    cancelled: bool = False


class Span(NamedTuple):
    """The stretch of a watcher's 0…1 that the work in hand fills."""

    watcher: Watcher
    start: float
    length: float


_span: ContextVar[Span | None] = ContextVar("span", default=None)


@contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Reports the work inside to `watcher`."""
    with _within(Span(watcher, 0, 1)):
        yield


def advance(fraction: float) -> None:
    """Says that this share of the current part is done. Raises Cancelled if it is to stop."""
    if span := _span.get():
        if span.watcher.cancelled:
            raise Cancelled
        span.watcher.fraction = max(span.watcher.fraction, span.start + fraction * span.length)


@contextmanager
def part(low: float, high: float) -> Iterator[None]:
    """The work inside, from its own 0 to 1, takes the work around it from `low` to `high`."""
    advance(low)
    span = _span.get()
    with _within(
        span and Span(span.watcher, span.start + low * span.length, (high - low) * span.length)
    ):
        yield


def shares(weights: Iterable[float]) -> list[tuple[float, float]]:
    """The `low` and `high` of consecutive parts, each as long as its weight."""
    edges = [0, *accumulate(weights)]
    return list(pairwise(edge / (edges[-1] or 1) for edge in edges))


@contextmanager
def _within(span: Span | None) -> Iterator[None]:
    token = _span.set(span)
    try:
        yield
    finally:
        _span.reset(token)


def in_turn[T](work: Callable[..., T], *columns: Sequence[Any]) -> list[T]:
    """Like `map`, with an equal part of the progress for each call."""
    results = []
    for span, *arguments in zip(shares([1] * len(columns[0])), *columns, strict=True):
        with part(*span):
            results.append(work(*arguments))
    return results
