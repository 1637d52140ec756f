"""`throughline export timetable`"""

from typing import Annotated

import typer

from game.cli.options import Json, Output, Save, check_output
from game.cli.output import progress_bar, show


def command(
    save: Save,
    output: Output,
    line: Annotated[str, typer.Option(metavar="NAME", help="The line, by name or code.")],
    as_json: Json = False,
) -> None:
    """Write a line's runs as a spreadsheet, with a row for each call."""
    from game.api import Game
    from game.api.timetables import Timetables

    check_output(output, save)
    with progress_bar(), Game.load(save) as game:
        runs = Timetables(game).export_sheet(line, output)
    show({"runs": runs}, as_json)
