"""`throughline info`"""

from game.cli.options import Json, Save
from game.cli.output import progress_bar, show


def command(save: Save, as_json: Json = False) -> None:
    """Count what a save holds, and list its problems."""
    from game.api import Game

    with progress_bar(), Game.load(save) as game:
        report = game.info()
    show(report, as_json)
