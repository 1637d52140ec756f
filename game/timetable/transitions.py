"""Keeps trips apart where one headway gives way to another, and clear of fixed runs.

Each period's trips fit among themselves, but its first ones share the line with the last of the period
before. Those that would clash are moved a little, or left out. One that clashes with a fixed run is moved a
little if that clears it, and otherwise stays.
"""

import numpy as np

from game.core.clock import WEEK
from game.core.records import Array, ranges, record
from game.timetable.circuits import Circuit
from game.timetable.fitting import CLEARANCE_S, Fit, ready_after_s, span_times
from game.timetable.obstacles import Holds, Obstacle
from game.timetable.practice import ENTER_BEFORE_RUN_S

TRIP = record(start_s="i8", kind="i8", period="i8")  # `start_s` is on the clock

Kind = tuple[Circuit, Fit]
Windows = Array  # rows of (low, high), in order and apart


def separated(trips: Array, kinds: list[Kind], obstacles: list[Obstacle]) -> Array:
    """TRIP rows in order of start, within one week."""
    trips["start_s"] %= WEEK
    trips = trips[np.argsort(trips["start_s"], kind="stable")]
    if not trips["period"].any() and not obstacles:
        return trips
    holds = [_holds_of(*kind) for kind in kinds]
    barred = _barred_pairs(kinds, holds)
    blocked = [_blocked_starts(each, obstacles) for each in holds]
    moving = _clashing(trips, barred)
    for kind, windows in enumerate(blocked):
        moving |= (trips["kind"] == kind) & ~_are_clear(trips["start_s"], windows)
    starts_s, kept = _moved(trips, np.flatnonzero(moving), kinds, barred, blocked)
    trips["start_s"] = starts_s % WEEK
    return np.take(trips, np.flatnonzero(kept)[np.argsort(trips["start_s"][kept], kind="stable")])


def _moved(
    trips: Array, moving: Array, kinds: list[Kind], barred: list[list[Windows]], blocked: list[Windows]
) -> tuple[Array, Array]:
    """Every trip's start once those at `moving` have been placed in turn, and whether it is kept."""
    starts_s, kind_of, kept = trips["start_s"].copy(), trips["kind"].copy(), np.ones(len(trips), bool)
    reach_s = max(np.abs(windows).max(initial=0) for row in barred for windows in row)
    known: dict[tuple[int, bytes, bytes, bytes], int | None] = {}  # most days repeat another
    for at in moving.tolist():
        kept[at] = False
        start_s, kind = int(starts_s[at]), int(kind_of[at])
        headway_s = kinds[kind][1].headway_s
        before_s = (start_s + WEEK // 2 - starts_s) % WEEK - WEEK // 2
        near = np.flatnonzero(kept & (np.abs(before_s) < reach_s + headway_s))
        before_s, near_kinds, fixed = before_s[near], kind_of[near], blocked[kind] - start_s
        fixed = fixed[fixed[:, 1].searchsorted(-headway_s) : fixed[:, 0].searchsorted(headway_s)]
        if (key := (kind, before_s.tobytes(), near_kinds.tobytes(), fixed.tobytes())) not in known:
            own = [
                (row[kind] - before_s[near_kinds == other, None, None]).reshape(-1, 2)
                for other, row in enumerate(barred)
            ]
            known[key] = _least_shift_s([*own, fixed], headway_s)
            if known[key] is None:
                known[key] = _least_shift_s(own, headway_s)
        if (shift_s := known[key]) is not None:
            kept[at], starts_s[at] = True, start_s + shift_s
    return starts_s, kept


def _holds_of(circuit: Circuit, fit: Fit) -> Holds:
    spans = circuit.spans[np.argsort(circuit.spans["lock"], kind="stable")]
    from_s, until_s = span_times(spans, fit.departures_s - fit.departures_s[0])
    return Holds(spans["lock"], from_s, until_s - CLEARANCE_S)


def _entry_holds(circuit: Circuit) -> Holds:
    """The first platform, which a train that comes from off the map needs before its trip starts."""
    spans = circuit.spans[circuit.spans["first"] + circuit.spans["span"] == len(circuit.stops)]
    spans = spans[np.argsort(spans["lock"], kind="stable")]
    return Holds(spans["lock"], np.full(len(spans), -ENTER_BEFORE_RUN_S), spans["until_s"])


def _barred_pairs(kinds: list[Kind], holds: list[Holds]) -> list[list[Windows]]:
    """For two kinds, how long after a trip of the first one of the second must not start."""
    entries = [_entry_holds(circuit) for circuit, _ in kinds]

    def entering(one: int, other: int) -> Array:
        windows = _overlaps(holds[one], entries[other])
        if kinds[one][0] is kinds[other][0]:  # once the one is ready, the other needs no second train
            windows = np.minimum(windows, ready_after_s(*kinds[one]))
        return windows[windows[:, 0] < windows[:, 1]]

    numbers = range(len(kinds))
    entered = [[entering(one, other) for other in numbers] for one in numbers]
    return [
        [
            _merged(
                np.concatenate(
                    (_overlaps(holds[one], holds[other]), entered[one][other], -entered[other][one][:, ::-1])
                )
            )
            for other in numbers
        ]
        for one in numbers
    ]


def _blocked_starts(holds: Holds, obstacles: list[Obstacle]) -> Windows:
    """Clock times, over this week and those on either side, at which such a trip would meet a fixed run."""
    parts = [np.zeros((0, 2))]
    for obstacle in obstacles:
        parts.append(
            (_merged(_overlaps(obstacle.holds, holds)) + obstacle.starts_s[:, None, None]).reshape(-1, 2)
        )
    week = _merged(np.concatenate(parts))
    return _merged(np.concatenate((week - WEEK, week, week + WEEK)))


def _overlaps(one: Holds, other: Holds) -> Array:
    """Rows of (low, high): the other needs a lock of the one's if it starts that long after it."""
    first = other.locks.searchsorted(one.locks)
    counts = other.locks.searchsorted(one.locks, "right") - first
    own, others = np.repeat(np.arange(len(first)), counts), ranges(first, counts)
    return np.column_stack((one.from_s[own] - other.until_s[others], one.until_s[own] - other.from_s[others]))


def _merged(windows: Array) -> Windows:
    windows = np.sort(windows, axis=0)
    edges = np.ones(windows.shape, bool)
    edges[1:, 0] = edges[:-1, 1] = windows[1:, 0] >= windows[:-1, 1]
    return windows[edges].reshape(-1, 2)


def _are_clear(times_s: Array, windows: Windows) -> Array:
    return windows[:, 0].searchsorted(times_s) == windows[:, 1].searchsorted(times_s, "right")


def _clashing(trips: Array, barred: list[list[Windows]]) -> Array:
    """Whether each trip clashes with one of a period before its own."""
    periods = trips["period"].max(initial=0) + 1
    by_kind = [np.flatnonzero(trips["kind"] == kind) for kind in range(len(barred))]
    clashes = np.zeros(len(trips), bool)
    for kind, ones in enumerate(by_kind):
        for windows, others in zip(barred[kind], by_kind, strict=True):
            starts_s = (trips["start_s"][others] + WEEK * np.arange(-1, 2)[:, None]).ravel()
            lows, highs = ((trips["start_s"][ones, None] + edges).ravel() for edges in windows.T)
            first = starts_s.searchsorted(lows, "right")
            counts = np.maximum(starts_s.searchsorted(highs) - first, 0)
            one, other = (
                np.repeat(np.repeat(ones, len(windows)), counts),
                np.tile(others, 3)[ranges(first, counts)],
            )
            later = (trips["period"][other] - trips["period"][one]) % periods
            clashes[other[(later > 0) & (2 * later <= periods)]] = True
    return clashes


def _least_shift_s(barred: list[Array], headway_s: float) -> int | None:
    windows = _merged(np.concatenate(barred))
    edges_s = np.ceil(windows[:, 1] + CLEARANCE_S), np.floor(windows[:, 0] - CLEARANCE_S)
    shifts_s = np.concatenate(([0], *edges_s))
    shifts_s = shifts_s[(np.abs(shifts_s) <= headway_s / 2) & _are_clear(shifts_s, windows)]
    return int(shifts_s[np.abs(shifts_s).argmin()]) if len(shifts_s) else None
