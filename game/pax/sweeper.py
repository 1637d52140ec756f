"""Runs the sweeps of one window, and keeps as much of their tables as the memory allows.

Neighbouring blocks form a district, and share a course. It takes in the transfer stations, the district's
own, and those from which many want to go there. It passes the rest, which on a large network is most of them.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from game.core.memory import aligned_zeros
from game.core.profile import zone
from game.core.records import Array
from game.pax.lanes import LANES
from game.pax.requests import Batch, count_ends
from game.pax.sweep import HOP, Course, compile_hops, find_extents, finish_for, keep_rows, sweep
from game.pax.tables import EXTENT, NOT_KEPT, PASSED, Table
from game.timetable.rides_builder import RideGraph

DISTRICT_BLOCKS = 16
# A request from a station that was passed costs as much as sweeping this many hops for one block.
HOPS_PER_PASSED_REQUEST = 150

_COMPILING_IN_SWEEPS = 4  # of the same hops
_ROW_BYTES = 4 * LANES
_KEPT_BYTES_PER_STATION, _LEAST_KEPT_BYTES, _MOST_KEPT_BYTES = 60_000, 200e6, 1_200e6
_MOST_SCRATCH_BYTES = 1_000e6  # over all workers, though two may always work

Buffers = dict[Hashable, Array]


class _District(NamedTuple):
    number: int
    course: Course
    table: Table
    stations: Array  # those of the course


def no_table(block_count: int, station_count: int) -> Table:
    offsets = np.full((block_count, station_count), NOT_KEPT, np.int32)
    return Table(_aligned_rows(0), np.zeros(0, np.int32), offsets, np.zeros(station_count, EXTENT), 0, 0)


def swept_share(graph: RideGraph) -> float:
    """Roughly what share of the graph's hops are in a district's course. A guess, if it has none."""
    rides = graph.rides
    departures = np.diff(rides.first_departure)
    transfers = departures[rides.is_transfer].sum() / departures.sum() if len(rides.departures) else 0.2
    return min(float(transfers) + 2 * DISTRICT_BLOCKS * LANES / max(len(rides.nodes), 1), 1.0)


class Sweeper:
    """`asked` has the requests of each block to sweep. `buffers` outlive it, since fresh memory is slow."""

    def __init__(
        self,
        graph: RideGraph,
        start: int,
        horizon: int,
        keep_s: int,
        batch: Batch,
        asked: dict[int, Array],
        buffers: Buffers,
        shelf: int,
        far_asks: Array,
    ) -> None:
        self._rides = rides = graph.rides
        self._batch, self._asked, self._buffers = batch, asked, buffers
        station_count = len(rides.nodes)
        whole, kept = np.zeros(station_count, EXTENT), np.zeros(station_count, EXTENT)
        find_extents(rides, start, horizon, horizon, whole)
        find_extents(rides, start, horizon, start + keep_s, kept)
        self._whole = no_table(1, station_count)._replace(extents=whole, start=start, horizon=horizon)
        self._order = graph.hops[graph.first_hop[start] : graph.first_hop[horizon]]
        self._order_stations = graph.hop_stations[graph.first_hop[start] : graph.first_hop[horizon]]
        self._row_count = swept_share(graph) * len(self._order) + 1
        self._walk_origins = np.repeat(np.arange(station_count), rides.nodes["walk_count"])
        self._walks_after_hops = int(graph.stand_counts @ rides.nodes["walk_count"])  # at most
        self._positions = np.array([rides.nodes[axis] for axis in "xyz"])
        self._blocks = rides.nodes["rank"] // LANES
        self._in_hand: dict[int, _District] = {}  # by worker

        self._kept_lengths = (kept["kept_end"] - kept["first"]).astype(np.int64)
        budget = np.clip(_KEPT_BYTES_PER_STATION * station_count, _LEAST_KEPT_BYTES, _MOST_KEPT_BYTES)
        wanted_rows = int(self._kept_lengths.sum()) if keep_s else 0
        self._slot_rows = min(int(budget) // _ROW_BYTES // len(asked), wanted_rows)
        self._busy = self._busiest(far_asks)
        self._first_row = {block: index * self._slot_rows for index, block in enumerate(asked)}
        self.kept = no_table(-(-station_count // LANES), station_count)._replace(
            rows=self._buffer(("kept", shelf), (self._slot_rows * len(asked), LANES), np.uint32),
            row_of=np.arange(len(rides.departures) * bool(keep_s), dtype=np.int32),
            extents=kept,
            start=start,
            horizon=horizon,
        )

    def most_workers(self, workers: int) -> int:
        return min(workers, max(2, int(_MOST_SCRATCH_BYTES / _ROW_BYTES / self._row_count)))

    def jobs(self, workers: int) -> list[list[int]]:
        """Whole districts, the busiest first; the last few block by block, so that workers end together."""
        districts: dict[int, list[int]] = {}
        for block in self._asked:
            districts.setdefault(block // DISTRICT_BLOCKS, []).append(block)
        whole = sorted(districts.values(), key=lambda blocks: -sum(len(self._asked[each]) for each in blocks))
        shared = max(len(whole) - workers + 1, 0)
        return whole[:shared] + [[block] for blocks in whole[shared:] for block in blocks]

    def sweep(self, worker: int, block: int) -> Table:
        """The block's whole table, in slot 0. It lasts until the worker sweeps again."""
        district = self._in_hand.get(worker)
        if district is None or district.number != block // DISTRICT_BLOCKS:
            with zone("compile hops"):
                district = self._in_hand[worker] = self._compile(worker, block // DISTRICT_BLOCKS)
        with zone("sweep"):
            finish = finish_for(self._rides, self._blocks == block, self._walk_origins)
            sweep(district.course, finish, district.table, _aligned_rows(district.course.cabin_count))
            if self._slot_rows:
                self._choose_kept_stations(block, district.stations)
                keep_rows(district.table, self.kept, block)
        return district.table

    def _compile(self, worker: int, number: int) -> _District:
        rides, taken_in = self._rides, self._course_stations(number)
        order = self._order.compress(taken_in.take(self._order_stations))
        table = self._whole._replace(
            rows=self._buffer(("rows", worker), (len(order) + 1, LANES), np.uint32),
            row_of=self._buffer(("row_of", worker), (len(rides.departures),), np.int32),
            offsets=np.where(taken_in, 0, PASSED).astype(np.int32)[None],
        )
        hops = self._buffer(("hops", worker), (len(order) + 1,), HOP)
        hop_of = self._buffer(("hop_of", worker), (len(rides.stands),), np.int32)
        changes = self._buffer(("changes", worker), (len(hops) + self._walks_after_hops,), np.int32)
        course = Course(hops, changes, compile_hops(rides, table, order, hops, changes, hop_of))
        return _District(number, course, table, np.flatnonzero(taken_in))

    def _course_stations(self, number: int) -> Array:
        origins, destinations = np.zeros((2, len(self._blocks)), np.int32)
        blocks = [block for block in self._asked if block // DISTRICT_BLOCKS == number]
        for block in blocks:
            count_ends(self._batch, self._asked[block], origins, destinations)
        extents, own = self._whole.extents, self._blocks // DISTRICT_BLOCKS == number
        cost = (extents["end"] - extents["first"]) * (len(blocks) + _COMPILING_IN_SWEEPS)
        # Whatever is kept may be asked about any destination of its block.
        finishing = own | self._busy if self._slot_rows else own & (destinations > 0)
        return (
            self._rides.is_transfer | finishing | (origins.astype(np.int64) * HOPS_PER_PASSED_REQUEST > cost)
        )

    def _busiest(self, far_asks: Array) -> Array:
        """Whether each station is among those asked most, which may take half of every slot."""
        asked = np.argsort(-far_asks)[: np.count_nonzero(far_asks)]
        busy = np.zeros(len(far_asks), bool)
        busy[asked[np.cumsum(self._kept_lengths[asked]) <= self._slot_rows // 2]] = True
        busy[self._rides.walks["to"][busy[self._walk_origins]]] = True
        return busy

    def _choose_kept_stations(self, block: int, stations: Array) -> None:
        """Keep the busy stations, and then those nearest the block, since most journeys are short."""
        own = self._blocks == block
        middle = self._positions[:, own].mean(axis=1, keepdims=True)
        squares = ((self._positions[:, stations] - middle) ** 2).sum(axis=0)
        stations = stations[np.argsort(np.where((own | self._busy)[stations], 0, squares))]
        ends = np.cumsum(self._kept_lengths[stations])
        stations, ends = stations[ends <= self._slot_rows], ends[ends <= self._slot_rows]
        self.kept.offsets[block, stations] = (
            self._first_row[block] + ends - self.kept.extents["kept_end"][stations]
        )

    def _buffer(self, name: Hashable, shape: tuple[int, ...], dtype: npt.DTypeLike) -> Array:
        count = shape[0]
        if name not in self._buffers or len(self._buffers[name]) < count:
            self._buffers.pop(name, None)
            # Untouched pages cost nothing.
            self._buffers[name] = aligned_zeros((count + count // 2, *shape[1:]), dtype)
        return self._buffers[name][:count]


def _aligned_rows(count: int) -> Array:
    return aligned_zeros((count, LANES), np.uint32)
