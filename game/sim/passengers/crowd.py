"""Everybody as one plain table, which is how they are saved, inspected and carried across an edit."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from game.core.maths import distance_m
from game.core.memory import aligned_zeros
from game.core.records import NONE, Array
from game.sim.passengers.layout import (
    DOOR,
    GONE,
    HALL_SLOTS,
    HALT,
    PASSENGER,
    PLATFORM,
    QUEUE,
    SAVED_TALLIES,
    SECOND,
    SPAWN,
    STEP,
    TALLY,
    PaxArrays,
    Routes,
)
from game.sim.passengers.queues import list_members
from game.timetable.schedule import Schedule


class Place(IntEnum):
    HALL = 0  # walking to a station, or changing
    PLATFORM = 1
    BOARDING = 2  # this and the next two are in the order of a train's queues
    RIDING = 3
    ALIGHTING = 4


class Crowd(NamedTuple):
    people: Array  # PASSENGER; those in one queue are in its order
    places: Array  # Place
    doors: Array
    tallies: dict[str, int]
    next_id: int


def nobody(train_count: int) -> Crowd:
    doors = np.zeros(train_count, DOOR)
    doors["station"] = doors["last_station"] = NONE
    return Crowd(np.zeros(0, PASSENGER), np.zeros(0, np.int8), doors, dict.fromkeys(SAVED_TALLIES, 0), 1)


def members_of(pax: PaxArrays, queues: Array) -> Array:
    """The rows of `pax.people` that are in some queues, in order."""
    members = np.empty(int(queues["count"].sum()), np.int32)
    list_members(pax.links, np.ascontiguousarray(queues).ravel(), members)
    return members


def everyone(pax: PaxArrays) -> tuple[Array, Array]:
    """The row and the place of each passenger."""
    kinds = [pax.hall[:HALL_SLOTS], pax.at_stations[:, PLATFORM], *pax.on_trains.T]
    members = [members_of(pax, queues) for queues in kinds]
    return np.concatenate(members), np.repeat(np.arange(len(Place), dtype=np.int8), list(map(len, members)))


def _taken(people: Array, rows: Array) -> Array:
    """`people[rows]`, as plain words, which numpy copies without holding up other threads."""
    words = people.view(np.int64).reshape(len(people), PASSENGER.itemsize // 8)
    return words.take(rows, axis=0).view(PASSENGER).reshape(len(rows))


def gather(pax: PaxArrays) -> Crowd:
    rows, places = everyone(pax)
    tallies = {name: int(pax.tallies[name].sum()) for name in SAVED_TALLIES}
    return Crowd(_taken(pax.people, rows), places, pax.doors.copy(), tallies, int(pax.step["next_id"][0]))


def scatter(crowd: Crowd, station_count: int, workers: int, routes: Routes) -> PaxArrays:
    """The kernels' arrays, with no window planned and no spare rows."""
    hall, at_stations = np.zeros(HALL_SLOTS + 1, QUEUE), np.zeros((station_count, GONE + 1), QUEUE)
    on_trains = np.zeros((len(crowd.doors), 3), QUEUE)
    owners = np.choose(
        np.minimum(crowd.places, 2),
        [crowd.people["due"] % HALL_SLOTS, crowd.people["station"], crowd.people["train"]],
    )
    order = np.lexsort((owners, crowd.places))
    people, places, owners = aligned_zeros(order.shape, PASSENGER), crowd.places[order], owners[order]
    crowd.people.take(order, out=people, mode="clip")
    people["plan"] = NONE
    for place, queues in zip(Place, [hall, at_stations[:, PLATFORM], *on_trains.T], strict=True):
        queues["count"] = np.bincount(owners[places == place], minlength=len(queues))
        ends = places.searchsorted(place) + np.cumsum(queues["count"])
        queues["head"], queues["tail"] = ends - queues["count"], ends - 1
    leads = np.ones(len(people), bool)
    leads[1:] = (np.diff(places) != 0) | (np.diff(owners) != 0) | (np.diff(people["alight"]) != 0)
    leaders = np.flatnonzero(leads)
    people["group_last"][leaders] = np.append(leaders[1:], len(people))[: len(leaders)] - 1

    tallies, step = aligned_zeros((workers,), TALLY), np.zeros(1, STEP)
    for name, count in crowd.tallies.items():
        tallies[name][0] = count
    tallies["aboard"][0], step["next_id"] = np.count_nonzero(places >= Place.RIDING), crowd.next_id
    return PaxArrays(
        people=people,
        links=np.arange(1, len(people) + 1, dtype=np.int32),
        hall=hall,
        at_stations=at_stations,
        on_trains=on_trains,
        halts=aligned_zeros((station_count,), HALT),
        doors=crowd.doors,
        wake_at=np.zeros(station_count, np.int64),
        active=np.zeros(station_count, np.int32),
        last_for=np.full((workers, station_count), NONE, np.int32),
        tallies=tallies,
        step=step,
        seconds=np.zeros(1, SECOND),
        spawns=np.zeros(0, SPAWN),
        routes=routes,
    )


def with_spare_rows(pax: PaxArrays, wanted: int) -> PaxArrays:
    spare, old = pax.hall[HALL_SLOTS], len(pax.people)
    if spare["count"] >= wanted:
        return pax
    people = aligned_zeros((old + max(wanted, old // 2, 1_024),), PASSENGER)
    people[:old].view(np.uint8)[:] = pax.people.view(np.uint8)
    links = np.append(pax.links, np.arange(old + 1, len(people) + 1, dtype=np.int32))
    if spare["count"]:
        links[spare["tail"]] = old
    else:
        spare["head"] = old
    spare["tail"] = len(people) - 1
    spare["count"] += len(people) - old
    return pax._replace(people=people, links=links)


def indices_of(ids: Array, known_ids: Array) -> Array:
    """Where each id is among some that ascend, or NONE."""
    found = known_ids.searchsorted(ids)
    return np.where((np.append(known_ids, 0)[found] == ids) & (ids != 0), found, NONE)


def _standing_in_for(stations: Array, station_now: Array, old: Schedule, new: Schedule) -> Array:
    """Old stations' new indices. The nearest stands in for one that is gone, so riders can still get off."""
    found = station_now[stations]
    for gone in np.unique(stations[(found == NONE) & (stations != NONE)]) if len(new.stations) else ():
        places = (
            each[name].astype(np.int64)
            for each in (old.stations[[gone]], new.stations)
            for name in ("lon", "lat")
        )
        found[stations == gone] = distance_m(*places).argmin()
    return found


def carry_over(crowd: Crowd, old: Schedule, new: Schedule, clock: int) -> Crowd:
    """Those who are waiting plan again. Riders stay aboard, unless their train was sold."""
    # An index of NONE reads the last element, which keeps it so.
    station_now = np.append(indices_of(old.stations["id"], new.stations["id"]), NONE)
    train_now = np.append(indices_of(old.shifts["train_id"], new.shifts["train_id"]), NONE)
    people, places = crowd.people, crowd.places
    set_down = (places >= Place.RIDING) & (train_now[people["train"]] == NONE)
    last_stations = _standing_in_for(crowd.doors["last_station"], station_now, old, new)
    set_down_at = last_stations[people["train"][set_down]]
    people["since"][set_down] = people["ready"][set_down] = clock
    places[set_down | (places == Place.BOARDING)] = Place.PLATFORM
    aboard = places >= Place.RIDING
    people["train"] = np.where(aboard, train_now[people["train"]], NONE)
    for field in ("station", "alight", "final"):
        people[field] = station_now[people[field]]
    people["station"][set_down] = set_down_at
    people["arrival"][people["alight"] == NONE] = np.minimum(people["arrival"], clock)[
        people["alight"] == NONE
    ]

    lost = (people["final"] == NONE) | (~aboard & (people["station"] == NONE))
    there = ~lost & ~aboard & (people["station"] == people["final"])
    tallies = crowd.tallies | {
        "gave_up": crowd.tallies["gave_up"] + int(lost.sum()),
        "arrived": crowd.tallies["arrived"] + int(there.sum()),
    }
    doors, kept = nobody(len(new.shifts)).doors, train_now[:-1] != NONE
    doors["last_station"][train_now[:-1][kept]] = last_stations[kept]
    staying = np.flatnonzero(~lost & ~there)
    return Crowd(_taken(people, staying), places[staying], doors, tallies, crowd.next_id)
