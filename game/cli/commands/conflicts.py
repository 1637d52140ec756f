"""`throughline conflicts`"""

from typing import Annotated

import typer

from game.cli.options import Json, Save
from game.cli.output import progress_bar, show
from game.core.clock import format_time


def command(
    save: Save,
    line: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this line's, by name or code.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List a week's clashes over platforms, junctions and single lines, before they happen."""
    from game.api import Game
    from game.api.timetables import Timetables

    with progress_bar(), Game.load(save) as game:
        found = Timetables(game).conflicts(line)
    sentences = [f"{format_time(each['time'], seconds=True)}  {each['text']}" for each in found]
    show({"conflicts": found} if as_json else {"conflicts": len(found), "problems": sentences}, as_json)
