"""Saving and loading a generated network that is full of passengers.

uv run python benchmarks/saves.py [city|country|continent]
"""

import sys
import tempfile
import time
from pathlib import Path

from game.api import Game
from game.api.generate import generate
from game.engine.warm_up import warm_up_once


def measure(kind: str) -> tuple[float, float, int]:
    """Seconds to save and to load, and the number of passengers."""
    warm_up_once()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "game.sav")
        with generate(kind) as game:
            people, started_s = game.simulation.totals()["pax_present"], time.perf_counter()
            game.save(path)
            save_s = time.perf_counter() - started_s
        del game
        started_s = time.perf_counter()
        with Game.load(path):
            return save_s, time.perf_counter() - started_s, people


if __name__ == "__main__":
    figures = measure(sys.argv[1] if sys.argv[1:] else "country")
    print("Saved in {:.2f} s and loaded in {:.2f} s, with {:,} passengers".format(*figures))
