"""`throughline import timetable`"""

from pathlib import Path
from typing import Annotated

import typer

from game.cli.importing import Added, run_import
from game.cli.options import Json


def command(
    sheet: Annotated[Path, typer.Argument(metavar="FILE", help="A TSV or CSV with a row for each call.")],
    into: Annotated[Path, typer.Option(metavar="SAVE", help="The save to change.")],
    line: Annotated[str, typer.Option(metavar="NAME", help="The line, by name or code.")],
    as_json: Json = False,
) -> None:
    """Replace a line's runs with those of a spreadsheet."""
    from game.api.game import Game, Progress
    from game.api.timetables import Timetables

    def add(game: Game, progress: Progress) -> Added:
        return {"runs_imported": Timetables(game).import_sheet(line, sheet)}, []

    run_import(add, [sheet], into, into, as_json)
