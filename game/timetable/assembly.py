"""Turns courses and duties into a schedule's arrays.

Each course is compiled once to bytes, and a schedule is those bytes joined, so that an edit pays Python's
price only for the courses that it changes.
"""

from typing import NamedTuple

import numpy as np

from game.core.records import NONE, Array
from game.core.units import KMH_PER_MS
from game.rail.targets import TARGET, Target, waypoint_target
from game.timetable.berths import BerthTargets
from game.timetable.courses import DUTY, HURRIED_DWELL_S, SHORTEST_DWELL_S, Course
from game.timetable.schedule import CALL, RUN, SHIFT, Schedule
from game.world.service import Stop
from game.world.world import World


class CompiledCourse(NamedTuple):
    line_id: int
    pattern_id: int
    technical: bool
    call_count: int
    target_count: int
    calls: bytes  # CALL, with `first_target` counted from this course's first and `station` unset
    station_ids: bytes  # int64
    targets: bytes  # TARGET


class CourseCompiler:
    """Compiles a batch of courses. Those with the same stops share the work."""

    def __init__(self, world: World, berths: BerthTargets) -> None:
        self._world = world
        self._berths = berths
        self._untimed: dict[tuple[int, tuple[Stop, ...]], tuple[Array, bytes, bytes]] = {}

    def compile(self, course: Course) -> CompiledCourse:
        key = (course.line_id, course.stops)
        if (untimed := self._untimed.get(key)) is None:
            untimed = self._untimed[key] = self._compile_stops(course)
        calls, station_ids, targets = untimed
        calls["arrival_s"] = course.arrivals_s
        calls["departure_s"] = course.departures_s
        dwell_s = calls["departure_s"] - calls["arrival_s"]
        calls["min_dwell_s"] = np.minimum(np.maximum(dwell_s, SHORTEST_DWELL_S), HURRIED_DWELL_S)
        target_count = len(targets) // TARGET.itemsize
        return CompiledCourse(*course[:3], len(calls), target_count, calls.tobytes(), station_ids, targets)

    def _compile_stops(self, course: Course) -> tuple[Array, bytes, bytes]:
        line_speed_kmh = self._world.lines[course.line_id].service_speed_kmh
        carries = not course.technical
        targets: list[Target] = []
        calls = np.zeros(len(course.stops), CALL)
        rows = []
        for stop in course.stops:
            berths = [
                target for berth in (stop.berth, *stop.alternatives) if (target := self._berths.of(berth))
            ]
            speed = (stop.service_speed_kmh or line_speed_kmh) / KMH_PER_MS
            doors = (stop.board and carries and bool(berths), stop.alight and carries and bool(berths))
            rows.append(
                (0, 0, 0, stop.min_ride_s, 0, speed, len(targets), len(stop.via), len(berths), *doors)
            )
            targets += [*map(waypoint_target, stop.via), *berths]
        calls[:] = rows
        station_ids = [self._world.platforms[stop.berth.platform].station for stop in course.stops]
        return calls, np.array(station_ids, np.int64).tobytes(), np.array(targets, TARGET).tobytes()


def assemble(
    stations: Array, walks: Array, duties: dict[int, bytes], courses: dict[int, CompiledCourse]
) -> tuple[Schedule, Array]:
    """The schedule, and the key of each run's course. `duties` holds DUTY rows for every train, by its id."""
    train_ids = sorted(duties)
    duty = _joined([duties[train_id] for train_id in train_ids], DUTY)
    counts = np.array([len(duties[train_id]) for train_id in train_ids], np.int64) // DUTY.itemsize
    known_keys = np.array(sorted(courses), np.int64)
    trains = np.repeat(np.arange(len(train_ids)), counts)
    known_index = np.searchsorted(known_keys, duty["course"])
    running = np.append(known_keys, NONE)[known_index] == duty["course"]
    if not running.all():
        duty, trains = _without_idle_runs(duty, trains, running)
        known_index = known_index[running]

    used = np.bincount(known_index, minlength=len(known_keys)) > 0
    compiled = [courses[key] for key in known_keys[used].tolist()]
    calls, targets, course_runs = _join_courses(compiled, stations["id"])
    runs = np.take(course_runs, (np.cumsum(used) - 1)[known_index])
    runs["train"], runs["start_s"], runs["stabled"] = trains, duty["start_s"], duty["stabled"]

    shifts = np.zeros(len(train_ids), SHIFT)
    shifts["train_id"] = train_ids
    shifts["run_count"] = np.bincount(trains, minlength=len(train_ids))
    shifts["first_run"] = np.cumsum(shifts["run_count"]) - shifts["run_count"]
    return Schedule(stations, walks, shifts, runs, calls, targets), duty["course"].copy()


def _without_idle_runs(duty: Array, trains: Array, running: Array) -> tuple[Array, Array]:
    """Drops runs that have no course. The train is stabled meanwhile, rather than blocking a platform."""
    index = np.arange(len(duty))
    is_last = np.append(trains[1:] != trains[:-1], True)
    following = np.where(is_last, np.searchsorted(trains, trains), index + 1)
    duty["stabled"] |= ~running[following]
    return duty[running], trains[running]


def _join_courses(compiled: list[CompiledCourse], station_ids: Array) -> tuple[Array, Array, Array]:
    """The calls, the targets, and for each course a RUN that lacks only its train and its start."""
    line_ids, pattern_ids, technical, call_counts, target_counts = (
        np.array([course[:5] for course in compiled], np.int64).reshape(-1, 5).T
    )
    calls = _joined([course.calls for course in compiled], CALL)
    calls["station"] = np.searchsorted(
        station_ids, _joined([c.station_ids for c in compiled], np.dtype("i8"))
    )
    calls["first_target"] += np.repeat(np.cumsum(target_counts) - target_counts, call_counts).astype(np.int32)
    runs = np.zeros(len(compiled), RUN)
    runs["line_id"], runs["pattern_id"], runs["technical"] = line_ids, pattern_ids, technical
    runs["first_call"], runs["call_count"] = np.cumsum(call_counts) - call_counts, call_counts
    return calls, _joined([course.targets for course in compiled], TARGET), runs


def _joined(parts: list[bytes], dtype: np.dtype) -> Array:
    return np.frombuffer(bytearray().join(parts), dtype)
