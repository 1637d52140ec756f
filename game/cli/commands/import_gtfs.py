"""`throughline import gtfs`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from game.cli.options import Json, Output, check_output, parse_date
from game.cli.output import progress_bar, show
from game.core.errors import Refusal

if TYPE_CHECKING:
    from game.formats.gtfs.feed import Area


def command(
    feed: Annotated[Path, typer.Argument(metavar="FEED", help="A GTFS zip or folder.")],
    output: Output,
    week: Annotated[
        str | None, typer.Option(metavar="DATE", help="Any day of the week wanted, such as 2026-09-14.")
    ] = None,
    track: Annotated[
        Path | None, typer.Option(metavar="EXTRACT", help="Run it on the track of a .osm.pbf or .osm file.")
    ] = None,
    into: Annotated[
        Path | None, typer.Option(metavar="SAVE", help="Start from this game, not an empty one.")
    ] = None,
    agency: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take only this agency_id. May be repeated.")
    ] = None,
    route: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Take only this route_id. May be repeated.")
    ] = None,
    area: Annotated[
        str | None,
        typer.Option(metavar="SOUTH,WEST,NORTH,EAST", help="Take only the stops in this box, in degrees."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a running railway from a timetable feed."""
    from game.api import Game
    from game.api.real_world import import_gtfs_on_track
    from game.api.reports import counts
    from game.formats.gtfs.feed import Choice

    day = None if week is None else parse_date(week)
    choice = Choice(
        agencies=frozenset(agency) if agency else None,
        routes=frozenset(route) if route else None,
        area=None if area is None else _parse_area(area),
    )
    check_output(output, feed, track or feed)
    with progress_bar() as progress, Game.load(into) if into else Game.new() as game:
        if track:
            imported = import_gtfs_on_track(game, feed, track, day, progress, choice=choice)
        else:
            imported = game.import_gtfs(feed, day, progress, choice=choice)
        game.save(output)
        report = counts(game.simulation)
    show(report | {"week": str(imported.week), "problems": imported.problems + report["problems"]}, as_json)


def _parse_area(text: str) -> "Area":
    from game.formats.gtfs.feed import Area

    try:
        south, west, north, east = map(float, text.split(","))
        if -90 <= south < north <= 90 and abs(west) <= 180 and abs(east) <= 180:
            return Area(west, south, east, north)
    except ValueError:
        pass
    raise Refusal(f"'{text}' is not an area. Write south, west, north and east like 40.7,-74.05,40.9,-73.9.")
