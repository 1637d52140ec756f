"""The crowd as columns of a save, in which stations and trains go by id."""

import numpy as np

from game.core.clock import WEEK
from game.core.errors import Refusal
from game.core.records import NONE, Array, Columns, indices_of, saved_column
from game.sim.passengers.crowd import Crowd, Place
from game.sim.passengers.layout import DOOR, PASSENGER, SAVED_TALLIES
from game.timetable.schedule import Schedule

_TIMES = ("departure", "ready", "due", "arrival", "since", "deadline", "born")
_POINTS = ("origin_lon", "origin_lat", "destination_lon", "destination_lat")
_OPTIONAL = ("first_station_id", "first_line_id")  # 0 in a save that lacks them
_PERSON_FIELDS = (
    *("id", "train", "station", "alight", "final", "paid_cents", "instant"),
    *_TIMES,
    *_POINTS,
    *_OPTIONAL,
)
_DOOR_FIELDS = (
    "run_start",
    "departure",
    "opened",
    "stop",
    "station",
    "last_station",
    "emptying",
    "boardable",
)
_COUNTS = (*SAVED_TALLIES, "next_id")


def _ids_for(schedule: Schedule, field: str) -> Array | None:
    """The ids that a field's indices stand for, if it holds indices."""
    if field == "train":
        return schedule.shifts["train_id"]
    return schedule.stations["id"] if field in ("station", "alight", "final", "last_station") else None


def to_columns(crowd: Crowd, schedule: Schedule) -> Columns:
    columns = {"pax.people.place": crowd.places}
    for table, rows, fields in (
        ("people", crowd.people, _PERSON_FIELDS),
        ("doors", crowd.doors, _DOOR_FIELDS),
    ):
        for field in fields:
            ids = _ids_for(schedule, field)
            columns[f"pax.{table}.{field}"] = (
                rows[field].copy() if ids is None else np.append(ids, 0)[rows[field]]
            )
    counts = crowd.tallies | {"next_id": crowd.next_id}
    return columns | {f"pax.{name}": np.array([counts[name]], np.int64) for name in _COUNTS}


def from_columns(state: Columns, schedule: Schedule, clock: int) -> Crowd:
    places = saved_column(state, "pax.people.place", np.int8)
    people, doors = np.zeros(len(places), PASSENGER), np.zeros(len(schedule.shifts), DOOR)
    for table, rows, fields in (("people", people, _PERSON_FIELDS), ("doors", doors, _DOOR_FIELDS)):
        for field in fields:
            if field in _OPTIONAL and f"pax.{table}.{field}" not in state:
                continue
            ids = _ids_for(schedule, field)
            dtype = (rows[field] if ids is None else ids).dtype
            values = saved_column(state, f"pax.{table}.{field}", dtype, len(rows))
            rows[field] = values if ids is None else indices_of(values, ids)
            if ids is not None and ((rows[field] == NONE) & (values != 0)).any():
                raise Refusal("A passenger is using a station or a train that does not exist.")
    counts = {name: int(saved_column(state, f"pax.{name}", np.int64, 1)[0]) for name in _COUNTS}
    next_id = counts.pop("next_id")
    _check(people, places, clock)
    if counts["spawned"] != counts["arrived"] + counts["gave_up"] + len(people) or min(counts.values()) < 0:
        raise Refusal("The passengers do not add up.")
    if (abs(doors["opened"]) > clock).any() or (abs(doors["departure"]) > clock + 2 * WEEK).any():
        raise Refusal("A train opened its doors at an impossible time.")
    return Crowd(people, places.astype(np.int8), doors, counts, next_id)


def _check(people: Array, places: Array, clock: int) -> None:
    nowhere = (
        ~np.isin(places, list(Place))
        | (people["final"] == NONE)
        | (np.minimum(people["first_station_id"], people["first_line_id"]) < 0)
        | ((places < Place.RIDING) & (people["station"] == NONE))
        | ((places >= Place.BOARDING) & (people["train"] == NONE))
        | ((places < Place.RIDING) & (people["train"] != NONE) & (people["alight"] == NONE))
    )
    if nowhere.any():
        raise Refusal(f"Passenger {people['id'][nowhere][0]} is nowhere, or is going nowhere.")
    for field in _TIMES:
        impossible = (people[field] < 0) | (people[field] > clock + WEEK)
        if impossible.any():
            raise Refusal(f"Passenger {people['id'][impossible][0]} has an impossible time.")
