"""Plans a window of time ahead of the step: who will set out, and how everybody will travel.

All of it is derived, so the length of a window affects only speed.
"""

from typing import NamedTuple

import numpy as np

from game.core.clock import HOUR, MINUTE, WEEK
from game.core.kernels import entry
from game.core.profile import zone
from game.core.records import NONE, Array
from game.pax.crew import join
from game.pax.demand import draw, expected_trips
from game.pax.journeys import single_requests
from game.pax.queries import RIDE, WAIT_LIMIT_S
from game.pax.reluctance import time_reluctance, tolerance
from game.pax.router import SWEEP_NS_PER_HOP, Router
from game.pax.trips import EASY_WALK_M, Demand, Drawn
from game.sim.passengers.layout import GIVE_UP_AFTER_S, SECOND, SPAWN

SPARE_PLAN_RIDES = 100_000  # for each worker

_SHORTEST_WINDOW_S, _LONGEST_WINDOW_S = 5 * MINUTE, 3 * HOUR
_MOST_CANDIDATES = 4_000_000  # in a window, which bounds its memory
_FIRST_WINDOW_SHARE = 4  # the first is this much shorter, so that an edit is soon in effect
_LATE_TRAINS_S = 20 * MINUTE  # tables reach this far back, for those who ask about late trains
_KEPT_AFTER_S = 40 * MINUTE
_SPARE_GRAPH_S = 8 * HOUR
# Rough costs, to size a window so that its own trips are most of its work.
_WINDOW_NS, _TRIP_NS, _LOOK_AHEAD_S = 3_000_000, 1_200, 6 * HOUR


class Window(NamedTuple):
    end: int
    seconds: Array  # SECOND
    spawns: Array  # SPAWN
    plans: Array  # with each worker's spare rows first
    unserved_by_source: Array
    planned: int  # trips with stations at both ends
    searched: int  # those of them that no table settled


def window_length(router: Router, demand: Demand, now: int, present: int, first: bool) -> int:
    trips_per_s = float(expected_trips(demand, now, now + HOUR).sum()) / HOUR + 1e-9
    hops = 1.5 * int(router.builder.schedule.runs["call_count"].sum()) * _LOOK_AHEAD_S / WEEK
    fixed_ns = _WINDOW_NS + hops * router.block_count * SWEEP_NS_PER_HOP + present * _TRIP_NS
    length = min(3 * fixed_ns / (_TRIP_NS * trips_per_s), _LONGEST_WINDOW_S)
    length = max(length / _FIRST_WINDOW_SHARE if first else length, _SHORTEST_WINDOW_S)
    return max(int(min(length, _MOST_CANDIDATES / trips_per_s)), 1)


def plan_window(router: Router, demand: Demand, now: int, end: int, people: Array, present: Array) -> Window:
    """Also gives new plans to `present`, which are rows of `people`."""
    drawn = draw(demand, now, end, router.workers)
    trip_count = len(drawn.trips)
    seconds = np.zeros(end - now + 1, SECOND)
    seconds["unserved"][:-1] = drawn.unserved_by_second
    if not trip_count and not len(present):
        return Window(end, seconds, np.zeros(0, SPAWN), np.zeros(0, RIDE), drawn.unserved_by_source, 0, 0)

    start = now - _LATE_TRAINS_S
    deadlines = people["deadline"][present]
    latest = max(deadlines.max(initial=end), drawn.requests["deadline"].max(initial=end) + GIVE_UP_AFTER_S)
    router.cover(now - WAIT_LIMIT_S - _LATE_TRAINS_S, int(latest) + 1, _SPARE_GRAPH_S)
    changers = _changers(people, present, start)
    requests, ends = onward_requests(router, people, changers)
    requests["first_end"] += len(drawn.ends)
    requests, ends = join([drawn.requests, requests]), join([drawn.ends, ends])
    drawn = drawn._replace(requests=requests[:trip_count], ends=ends)
    spare = SPARE_PLAN_RIDES * router.workers
    answers, plans, searched = router.answer(
        requests, ends, start, end, keep_s=end - start + _KEPT_AFTER_S, spare=spare
    )

    with zone("list spawns"):
        people["plan"][present] = NONE
        people["plan"][changers] = answers["plan"][trip_count:]
        tolerances = np.empty(trip_count)
        _weigh_trips(drawn, answers, now, seconds, tolerances)
        spawns = np.empty(seconds["first_spawn"][-1], SPAWN)
        _list_spawns(drawn, answers, now, seconds, tolerances, spawns)
    return Window(end, seconds, spawns, plans, drawn.unserved_by_source, trip_count, searched)


def _changers(people: Array, present: Array, start: int) -> Array:
    """Those who have further to go after their present ride."""
    alight, arrival = people["alight"][present], people["arrival"][present]
    has_ride = (people["train"][present] != NONE) & (alight != NONE)
    rows = present[has_ride & (alight != people["final"][present]) & (arrival >= start)]
    return rows[np.argsort(people["alight"][rows])]  # neighbours in the list then read neighbouring rows


def onward_requests(router: Router, people: Array, rows: Array) -> tuple[Array, Array]:
    """Requests, and their ends, for the journeys from where some passengers will get off."""
    alight = people["alight"][rows]
    requests, ends = single_requests(alight, people["final"][rows], people["arrival"][rows])
    requests["deadline"], requests["least_walk_s"] = people["deadline"][rows], people["instant"][rows]
    requests["optional"] = True
    ends["seconds"][0::2] = np.maximum(router.builder.nodes["change_s"][alight], requests["least_walk_s"])
    return requests, ends


@entry
def _weigh_trips(drawn: Drawn, answers: Array, start: int, seconds: Array, tolerances: Array) -> None:
    """Count each second's trips. A tolerance is negative if its trip has no journey, or too slow a one."""
    for index in range(len(drawn.trips)):
        trip, request, answer = drawn.trips[index], drawn.requests[index], answers[index]
        tolerances[index] = -1.0
        if answer.tolerable:
            journey_s = answer.arrival + drawn.ends[answer.destination].seconds - request.time
            tolerances[index] = tolerance(trip, request.time) - time_reluctance(journey_s, trip.metres + 0)
        second = seconds[request.time - start]
        if tolerances[index] >= 0:
            second.first_spawn += 1
        elif trip.metres >= EASY_WALK_M:
            second.unserved += 1
            drawn.unserved_by_source[trip.source] += 1
    for index in range(1, len(seconds)):
        seconds[index].first_spawn += seconds[index - 1].first_spawn


@entry
def _list_spawns(
    drawn: Drawn, answers: Array, start: int, seconds: Array, tolerances: Array, spawns: Array
) -> None:
    """Sort the trips by time, keeping their order within a second."""
    for index in range(len(drawn.trips) - 1, -1, -1):
        trip, request, answer = drawn.trips[index], drawn.requests[index], answers[index]
        if tolerances[index] >= 0:
            seconds[request.time - start].first_spawn -= 1
            spawn = spawns[seconds[request.time - start].first_spawn]
            spawn.deadline, spawn.plan = request.deadline + GIVE_UP_AFTER_S, answer.plan
            spawn.final = drawn.ends[answer.destination].station
            spawn.access_s = drawn.ends[answer.origin].seconds
            spawn.metres, spawn.tolerance = trip.metres, tolerances[index]
            spawn.origin_lon, spawn.origin_lat = trip.origin_lon, trip.origin_lat
            spawn.destination_lon, spawn.destination_lat = trip.destination_lon, trip.destination_lat
