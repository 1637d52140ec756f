"""`throughline join`"""

from typing import Annotated

import typer


def command(
    invitation: Annotated[str, typer.Argument(metavar="ADDRESS", help="The host's invitation.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What the others call you.")] = "",
) -> None:
    """Open the game as a guest of a host."""
    from game.ui.launch import join

    join(invitation, name)
