"""Counts the departures that the timetable promises."""

from game.core.clock import WEEK
from game.core.records import ranges
from game.timetable.schedule import Schedule


def departures_due(schedule: Schedule, start: int, end: int) -> int:
    """Departures from the stops of passenger runs, due from clock `start` until just before `end`."""
    runs = schedule.runs[~schedule.runs["technical"]]
    counts = runs["call_count"] - 1
    due = (
        runs["start_s"].astype("i8").repeat(counts)
        + schedule.calls["departure_s"][ranges(runs["first_call"], counts)]
    )
    return int(((end - 1 - due) // WEEK - (start - 1 - due) // WEEK).sum())
