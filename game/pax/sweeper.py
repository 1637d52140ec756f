"""Runs the sweeps of one window, and keeps as much of their tables as the memory allows."""

import numpy as np

from game.core.profile import zone
from game.core.records import NONE, Array
from game.pax.lanes import LANES
from game.pax.memory import aligned_zeros
from game.pax.sweep import HOP, Course, compile_hops, find_extents, finish_for, keep_rows, sweep
from game.pax.tables import EXTENT, NOT_KEPT, Table
from game.timetable.rides_builder import RideGraph

_ROW_BYTES = 4 * LANES
_KEPT_BYTES_PER_STATION, _LEAST_KEPT_BYTES, _MOST_KEPT_BYTES = 160_000, 256e6, 1_200e6
_MOST_SCRATCH_BYTES = 1_000e6  # over all workers, though two may always work
_KEPT_BUFFER = NONE  # the other buffers are named after their workers


def no_table(block_count: int, station_count: int) -> Table:
    offsets = np.full((block_count, station_count), NOT_KEPT, np.int32)
    return Table(_aligned_rows(0), np.zeros(0, np.int32), offsets, np.zeros(station_count, EXTENT), 0, 0)


class Sweeper:
    """`buffers` outlives it, because fresh memory costs more than a sweep."""

    def __init__(
        self,
        graph: RideGraph,
        start: int,
        horizon: int,
        keep_s: int,
        blocks: list[int],
        buffers: dict[int, Array],
        far_asks: Array,
    ) -> None:
        self._rides = rides = graph.rides
        self._buffers = buffers
        station_count = len(rides.nodes)
        whole, kept = np.zeros(station_count, EXTENT), np.zeros(station_count, EXTENT)
        find_extents(rides, start, horizon, horizon, whole)
        find_extents(rides, start, horizon, start + keep_s, kept)
        row_of, offsets = np.empty(len(rides.departures), np.int32), np.zeros((1, station_count), np.int32)
        self._scratch = Table(_aligned_rows(0), row_of, offsets, whole, start, horizon)

        order = graph.hops[graph.first_hop[start] : graph.first_hop[horizon]]
        self._row_count = len(order) + 1
        hops = np.zeros(len(order) + 1, HOP)
        walk_count = int(rides.nodes["walk_count"][rides.stands["station"][order + 1]].sum())
        changes = np.zeros(len(hops) + walk_count, np.int32)
        with zone("compile hops"):
            self._course = Course(hops, changes, compile_hops(rides, self._scratch, order, hops, changes))
        self._walk_origins = np.repeat(np.arange(station_count), rides.nodes["walk_count"])

        self._kept_lengths = (kept["kept_end"] - kept["first"]).astype(np.int64)
        budget = np.clip(_KEPT_BYTES_PER_STATION * station_count, _LEAST_KEPT_BYTES, _MOST_KEPT_BYTES)
        self._slot_rows = min(int(budget) // _ROW_BYTES // len(blocks), int(self._kept_lengths.sum())) * bool(
            keep_s
        )
        self._busy = self._busiest(far_asks)
        self._first_row = {block: index * self._slot_rows for index, block in enumerate(blocks)}
        self.kept = no_table(-(-station_count // LANES), station_count)._replace(
            rows=self._buffer(_KEPT_BUFFER, self._slot_rows * len(blocks)),
            row_of=np.arange(len(rides.departures) * bool(keep_s), dtype=np.int32),
            extents=kept,
            start=start,
            horizon=horizon,
        )

    def most_workers(self, workers: int) -> int:
        return min(workers, max(2, int(_MOST_SCRATCH_BYTES / _ROW_BYTES / self._row_count)))

    def sweep(self, worker: int, block: int) -> Table:
        """The block's whole table, in slot 0. It lasts until the worker sweeps again."""
        with zone("sweep"):
            table = self._scratch._replace(rows=self._buffer(worker, self._row_count))
            finish = finish_for(self._rides, block, self._walk_origins)
            sweep(self._course, finish, table, _aligned_rows(self._course.cabin_count))
            if self._slot_rows:
                self._choose_kept_stations(block)
                keep_rows(table, self.kept, block)
        return table

    def _busiest(self, far_asks: Array) -> Array:
        """Whether each station is among those asked most, which may take half of every slot."""
        asked = np.argsort(-far_asks)[: np.count_nonzero(far_asks)]
        busy = np.zeros(len(far_asks), bool)
        busy[asked[np.cumsum(self._kept_lengths[asked]) <= self._slot_rows // 2]] = True
        busy[self._rides.walks["to"][busy[self._walk_origins]]] = True
        return busy

    def _choose_kept_stations(self, block: int) -> None:
        """Keep the busy stations, and then those nearest the block, since most journeys are short."""
        nodes = self._rides.nodes
        own = nodes["rank"] // LANES == block
        squares = sum((nodes[axis] - nodes[axis][own].mean()) ** 2 for axis in "xyz")
        stations = np.argsort(np.where(own | self._busy, 0, squares))
        ends = np.cumsum(self._kept_lengths[stations])
        stations, ends = stations[ends <= self._slot_rows], ends[ends <= self._slot_rows]
        self.kept.offsets[block, stations] = (
            self._first_row[block] + ends - self.kept.extents["kept_end"][stations]
        )

    def _buffer(self, name: int, row_count: int) -> Array:
        if name not in self._buffers or len(self._buffers[name]) < row_count:
            self._buffers.pop(name, None)
            self._buffers[name] = _aligned_rows(row_count + row_count // 2)  # untouched pages cost nothing
        return self._buffers[name][:row_count]


def _aligned_rows(count: int) -> Array:
    return aligned_zeros((count, LANES), np.uint32)
