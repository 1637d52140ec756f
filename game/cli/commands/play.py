"""`throughline [SAVE]`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    save: Annotated[Path | None, typer.Argument(metavar="[SAVE]", help="A .sav file.")] = None,
) -> None:
    """Open the game. The word "play" may be left out."""
    if save:
        from game.formats.save import read_summary

        read_summary(save)  # a file that is plainly wrong is refused before a window opens
    from game.ui.launch import play

    play(save)
