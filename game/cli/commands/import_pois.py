"""`throughline import pois`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, check_output
from game.cli.output import progress_bar, show


def command(
    layer: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table, or a mod.txt with POI layers, or its folder.")
    ],
    into: Annotated[Path, typer.Option(metavar="SAVE", help="The save to add them to.")],
    as_json: Json = False,
) -> None:
    """Add points of interest: signs with a population, where trips start and end."""
    from game.api import Game
    from game.api.passengers import import_pois
    from game.api.reports import counts

    check_output(into, layer)
    with progress_bar(), Game.load(into) as game:
        added = import_pois(game, layer)
        game.save(into)
        report = counts(game.simulation)
    figures = {"pois": added.points, "poi_population": added.population}
    show(report | figures | {"problems": added.notes + report["problems"]}, as_json)
