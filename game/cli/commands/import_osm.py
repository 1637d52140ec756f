"""`throughline import osm`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, Output, check_output
from game.cli.output import progress_bar, show


def command(
    extract: Annotated[Path, typer.Argument(metavar="EXTRACT", help="A .osm.pbf or .osm file.")],
    output: Output,
    into: Annotated[
        Path | None, typer.Option(metavar="SAVE", help="Start from this game, not an empty one.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make track, switches, platforms and stations from OpenStreetMap."""
    from game.api import Game
    from game.api.real_world import import_osm
    from game.api.reports import counts

    check_output(output, extract)
    with progress_bar() as progress, Game.load(into) if into else Game.new() as game:
        imported = import_osm(game, extract, progress)
        game.save(output)
        report = counts(game.simulation)
    show(report | {"problems": imported.problems + report["problems"]}, as_json)
