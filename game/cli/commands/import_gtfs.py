"""`throughline import gtfs`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, Output, check_output, parse_date
from game.cli.output import progress_bar, show


def command(
    feed: Annotated[Path, typer.Argument(metavar="FEED", help="A GTFS zip or folder.")],
    output: Output,
    week: Annotated[
        str | None, typer.Option(metavar="DATE", help="Any day of the week wanted, such as 2026-09-14.")
    ] = None,
    track: Annotated[
        Path | None, typer.Option(metavar="EXTRACT", help="Run it on the track of a .osm.pbf or .osm file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a running railway from a timetable feed."""
    from game.api import Game
    from game.api.real_world import import_gtfs_on_track
    from game.api.reports import counts

    day = None if week is None else parse_date(week)
    check_output(output, feed, track or feed)
    with progress_bar() as progress, Game.new() as game:
        if track:
            imported = import_gtfs_on_track(game, feed, track, day, progress)
        else:
            imported = game.import_gtfs(feed, day, progress)
        game.save(output)
        report = counts(game.simulation)
    show(report | {"week": str(imported.week), "problems": imported.problems + report["problems"]}, as_json)
