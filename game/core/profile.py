"""Profiling zones: named spans of time on each thread, for the in-game profiler and for Perfetto."""

import collections
import contextlib
import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

_KEPT_SPANS = 1_000_000


class Span(NamedTuple):
    name: str
    thread: str
    start_ns: int  # on `time.perf_counter_ns`
    end_ns: int


_Fields = tuple[str, str, int, int]  # a Span, but quicker to make

_spans: collections.deque[_Fields] | None = None  # None while nothing is being recorded
_NO_ZONE = contextlib.nullcontext()


class _Zone:
    __slots__ = ("name", "start_ns")

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        self.start_ns = time.perf_counter_ns()

    def __exit__(self, *error: object) -> None:
        add_spans([(self.name, threading.current_thread().name, self.start_ns, time.perf_counter_ns())])


def zone(name: str) -> contextlib.AbstractContextManager[None]:
    """Time a `with` block. While nothing is being recorded it costs one call."""
    return _NO_ZONE if _spans is None else _Zone(name)


def is_recording() -> bool:
    return _spans is not None


def start_recording(keep: int = _KEPT_SPANS) -> None:
    """Begin afresh. Only the latest `keep` spans are held."""
    global _spans
    _spans = collections.deque(maxlen=keep)


def stop_recording() -> list[Span]:
    global _spans
    spans, _spans = recorded(), None
    return spans


def add_spans(spans: Iterable[_Fields]) -> None:
    """Record spans that were timed elsewhere, such as inside a kernel."""
    if (kept := _spans) is not None:
        kept.extend(spans)


def recorded(since_ns: int = 0) -> list[Span]:
    """The spans that ended at or after a time."""
    kept = _spans
    return [Span(*fields) for fields in kept.copy() if fields[3] >= since_ns] if kept else []
