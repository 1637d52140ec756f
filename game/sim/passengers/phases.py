"""The passengers' share of a step."""

from typing import Any

from game.core.kernels import kernel
from game.core.records import Array
from game.timetable.schedule import Schedule

PHASE_COUNT = 1


@kernel
def ready(pax: Any, now: int) -> bool:
    return True


@kernel
def open_phase(pax: Any, schedule: Schedule, cabins: Array, now: int, phase: int) -> int:
    return 0


@kernel
def run_chunk(
    pax: Any, schedule: Schedule, cabins: Array, now: int, phase: int, chunk: int, worker: int
) -> None:
    return


@kernel
def merge(pax: Any, schedule: Schedule, cabins: Array, now: int) -> None:
    return
