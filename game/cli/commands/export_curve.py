"""`throughline export curve`"""

from typing import Annotated, Literal

import typer

from game.cli.options import Json, Output, Save, check_output
from game.cli.output import progress_bar, show


def command(
    save: Save,
    output: Output,
    name: Annotated[str | None, typer.Option(help="Which curve; the one in force if not given.")] = None,
    kind: Annotated[
        Literal["time", "distance"] | None,
        typer.Option(case_sensitive=False, help="With no name, time if not given."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a demand curve as a table, to edit in a spreadsheet."""
    from game.api import Game
    from game.api.passengers import export_curve

    check_output(output, save)
    with progress_bar(), Game.load(save) as game:
        rows = export_curve(game, output, name, kind)
    show({"rows": rows}, as_json)
