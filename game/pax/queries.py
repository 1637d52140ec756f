"""The question that every routing method answers, and the form of its answer.

The best journey has the least cost: it arrives first, and then has the fewest rides. Among those, the one
whose first ride leaves first wins, then the lowest run, then the earliest alighting, and so on ride by ride.
"""

from typing import NamedTuple

from game.core.kernels import inline
from game.core.records import NONE, Row, record
from game.timetable.rides import Rides, change_s

WAIT_LIMIT_S = 3 * 3_600  # nobody plans to wait longer at a station

RIDE_BITS = 6  # cost = arrival << RIDE_BITS | rides
NO_JOURNEY = 2**40  # a cost
MOST_RIDES = 255

# A plan is rides in order, and then one whose `board` is NONE. Both fields are stands.
RIDE = record(board="i4", alight="i4")


class Query(NamedTuple):
    """Someone at a station. Every field is an int64, so that each kernel is compiled once."""

    station: int
    time: int
    wait_s: int  # before they can board here
    least_walk_s: int  # before they can board at a station nearby; NONE if they will not walk to one


@inline
def after_ride(rides: Rides, stand: Row) -> Query:
    return Query(stand.station + 0, stand.arrival + 0, change_s(rides, stand), stand.instant + 0)


@inline
def latest_cost(arrival: int) -> int:
    """The highest cost of a journey that arrives by a time."""
    return ((arrival + 1) << RIDE_BITS) - 1


@inline
def way_count(rides: Rides, query: Query) -> int:
    """The ways to go on: way 0 is to stay at the station, and the others are its walks."""
    return 1 + (rides.nodes[query.station].walk_count if query.least_walk_s != NONE else 0)


@inline
def way_on(rides: Rides, query: Query, way: int) -> tuple[int, int, int]:
    """The station that a way leads to, when one gets there, and when one can board there."""
    if way == 0:
        return query.station, query.time, query.time + query.wait_s
    walk = rides.walks[rides.nodes[query.station].first_walk + way - 1]
    return walk.to + 0, query.time + walk.seconds, query.time + max(walk.seconds, query.least_walk_s)


@inline
def ready_at(rides: Rides, query: Query, station: int) -> int:
    """When one can board at the query's station, or at one that a walk leads to."""
    for way in range(way_count(rides, query)):
        reached, _, ready = way_on(rides, query, way)
        if reached == station:
            return ready
    return NO_JOURNEY
