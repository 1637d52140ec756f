"""`throughline import curve`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, check_output
from game.cli.output import progress_bar, show


def command(
    table: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table like those that `export curve` writes.")
    ],
    into: Annotated[Path, typer.Option(metavar="SAVE", help="The save to add it to.")],
    name: Annotated[str | None, typer.Option(help="What to call it; the file's name if not given.")] = None,
    use: Annotated[
        bool, typer.Option("--use", help="Also make it the curve of every place that has none.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add a demand curve for time or distance, or replace the one of its name."""
    from game.api import Game
    from game.api.passengers import import_curve
    from game.api.reports import counts

    check_output(into, table)
    with progress_bar(), Game.load(into) as game:
        curve, notes = import_curve(game, table, name, use=use)
        game.save(into)
        report = counts(game.simulation)
        in_force = curve.id in (game.world.rules.time_curve, game.world.rules.distance_curve)
    added = {"curve": curve.name, "kind": curve.kind, "in_force": "yes" if in_force else "no"}
    show(report | added | {"problems": notes + report["problems"]}, as_json)
