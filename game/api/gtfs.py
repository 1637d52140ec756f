"""Exporting a game as a GTFS feed."""

from datetime import date
from os import PathLike
from pathlib import Path

from game.analysis.line_paths import LinePaths
from game.core.progress import Progress, unwatched
from game.formats.gtfs.writer import write_feed
from game.rail.network import Network
from game.timetable.schedule import Schedule
from game.world.world import World


def export_gtfs(
    world: World,
    schedule: Schedule,
    path: str | PathLike[str],
    first_day: date | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write a zip that is valid for a year from the week of `first_day`, or of today.

    Returns what GTFS could not express. It reads nothing of a running game, so any thread may call it.
    """
    report = progress or unwatched
    report("Tracing the lines", 0.0)
    found = LinePaths().update(world, Network(world), ()) or {}
    paths = {pattern: its_path.legs for pattern, its_path in found.items() if its_path}
    report("Writing the feed", 0.5)
    return write_feed(Path(path), world, schedule, paths, first_day or date.today())
