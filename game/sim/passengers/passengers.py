"""The passengers of a running game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from game.core.records import Array, Columns
from game.timetable.schedule import Schedule
from game.world.world import Change, World

_TOTALS = (
    "pax_spawned pax_arrived pax_gave_up pax_unserved pax_aboard_seconds cache_hits cache_misses "
    "pax_present pax_aboard"
)


class PaxArrays(NamedTuple):
    waiting: Array


class Passengers:
    def __init__(
        self, world: World, schedule: Schedule, clock: int, workers: int, state: Columns | None = None
    ) -> None:
        self.arrays = PaxArrays(np.zeros(len(schedule.stations), np.int32))

    def provide(self, clock: int, cabins: Array) -> None:
        pass

    def update(
        self, world: World, changes: Sequence[Change], schedule: Schedule, clock: int, cabins: Array
    ) -> None:
        self.arrays = PaxArrays(np.zeros(len(schedule.stations), np.int32))

    def move_clock(self, clock: int, cabins: Array) -> None:
        pass

    def export_state(self) -> Columns:
        return {}

    def drop_caches(self) -> None:
        pass

    def close(self) -> None:
        pass

    def waiting(self) -> Array:
        return self.arrays.waiting.copy()

    def totals(self) -> dict[str, int]:
        return dict.fromkeys(_TOTALS.split(), 0)
