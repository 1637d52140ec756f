"""Profiling zones: named spans of time on each thread, for the in-game profiler and for Perfetto."""

import collections
import contextlib
import threading
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

_KEPT_SPANS = 1_000_000


class Span(NamedTuple):
    name: str
    thread: str
    start_ns: int  # on `time.perf_counter_ns`
    end_ns: int


_spans: collections.deque[Span] | None = None  # None while nothing is being recorded
_NO_ZONE = contextlib.nullcontext()


class _Zone:
    __slots__ = ("name", "start_ns")

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        self.start_ns = time.perf_counter_ns()

    def __exit__(self, *error: object) -> None:
        add_spans([Span(self.name, threading.current_thread().name, self.start_ns, time.perf_counter_ns())])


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


def add_spans(spans: Iterable[Span]) -> None:
    """Record spans that were timed elsewhere, such as inside a kernel."""
    if (kept := _spans) is not None:
        kept.extend(spans)


def recorded() -> list[Span]:
    kept = _spans
    return list(kept.copy()) if kept else []


def trace_events(spans: list[Span]) -> dict[str, Any]:
    """The spans in the Trace Event format, which Perfetto opens as JSON. Its times are microseconds."""
    threads = {name: number for number, name in enumerate(sorted({span.thread for span in spans}), 1)}
    origin_ns = min((span.start_ns for span in spans), default=0)
    events: list[dict[str, Any]] = [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": number, "args": {"name": name}}
        for name, number in threads.items()
    ]
    for name, thread, start_ns, end_ns in sorted(spans, key=lambda span: (span.start_ns, -span.end_ns)):
        start, length = (start_ns - origin_ns) / 1_000, (end_ns - start_ns) / 1_000
        events.append({"ph": "X", "name": name, "pid": 1, "tid": threads[thread], "ts": start, "dur": length})
    return {"traceEvents": events, "displayTimeUnit": "ms"}
