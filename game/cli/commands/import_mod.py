"""`throughline import mod`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, check_output
from game.cli.output import progress_bar, show


def command(
    mod: Annotated[Path, typer.Argument(metavar="FILE", help="A mod.txt, or the folder that holds it.")],
    into: Annotated[Path, typer.Option(metavar="SAVE", help="The save to add it to.")],
    as_json: Json = False,
) -> None:
    """Add the cars and trains of a NIMBY Rails train mod."""
    from game.api import Game
    from game.api.mods import import_mod
    from game.api.reports import counts

    check_output(into, mod)
    with progress_bar() as progress, Game.load(into) as game:
        imported = import_mod(game, mod, progress)
        game.save(into)
        report = counts(game.simulation)
    added = {"mod_units": len(imported.car_types), "mod_trains": len(imported.formations)}
    show(report | added | {"problems": imported.problems + report["problems"]}, as_json)
