"""`throughline import timetable`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.options import Json, check_output
from game.cli.output import progress_bar, show


def command(
    sheet: Annotated[Path, typer.Argument(metavar="FILE", help="A TSV or CSV with a row for each call.")],
    into: Annotated[Path, typer.Option(metavar="SAVE", help="The save to change.")],
    line: Annotated[str, typer.Option(metavar="NAME", help="The line, by name or code.")],
    as_json: Json = False,
) -> None:
    """Replace a line's runs with those of a spreadsheet."""
    from game.api import Game
    from game.api.reports import counts
    from game.api.timetables import Timetables

    check_output(into, sheet)
    with progress_bar(), Game.load(into) as game:
        runs = Timetables(game).import_sheet(line, sheet)
        game.save(into)
        report = counts(game.simulation)
    show(report | {"runs_imported": runs}, as_json)
