"""Loading and saving a game.

uv run python benchmarks/saves.py SAVE
"""

import sys
import tempfile
import time
from pathlib import Path

from game.api import Game
from game.engine.warm_up import warm_up_once


def measure(save: Path) -> tuple[float, float, int]:
    """Seconds to save and to load, and the number of passengers."""
    warm_up_once()
    started_s = time.perf_counter()
    with Game.load(save) as game, tempfile.TemporaryDirectory() as scratch:
        loaded_s = time.perf_counter()
        game.save(Path(scratch, "game.sav"))
        return time.perf_counter() - loaded_s, loaded_s - started_s, game.simulation.totals()["pax_present"]


if __name__ == "__main__":
    print(
        "Saved in {:.2f} s and loaded in {:.2f} s, with {:,} passengers".format(*measure(Path(sys.argv[1])))
    )
