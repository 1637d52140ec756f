"""`throughline import population`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, check_output
from game.cli.output import progress_bar, show


def command(
    raster: Annotated[Path, typer.Argument(metavar="FILE", help="A GeoTIFF of the people in each pixel.")],
    into: Annotated[Path, typer.Option(metavar="SAVE", help="The save to add it to.")],
    as_json: Json = False,
) -> None:
    """Use a population grid, such as GHS-POP or WorldPop, in place of the built-in one."""
    from game.api import Game
    from game.api.real_world import import_population
    from game.api.reports import counts

    check_output(into, raster)
    with progress_bar() as progress, Game.load(into) as game:
        imported = import_population(game, raster, progress)
        game.save(into)
        report = counts(game.simulation)
    people = {"population": imported.people, "population_before": imported.people_before}
    show(report | people | {"problems": imported.problems + report["problems"]}, as_json)
