"""Saving and loading a generated country, and how long the window's thread is ever held up meanwhile.

uv run python benchmarks/saves.py [city|country|continent]
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from game.api import Game
from game.api.generate import generate
from game.engine.engine import Engine
from game.engine.warm_up import warm_up_once

FRAME_S = 1 / 60


def timed(name: str, work: Callable[[], object]) -> object:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    result = work()
    print(
        f"{name}: {time.perf_counter() - wall_s:.2f} s ({time.process_time() - cpu_s:.2f} s of CPU)",
        flush=True,
    )
    return result


def longest_pause_s(engine: Engine, finished: Callable[[], object]) -> float:
    """Polls as the window does, and returns how much later than planned any frame came."""
    longest_s = 0.0
    while not finished():
        started_s = time.perf_counter()
        time.sleep(FRAME_S)
        engine.poll()
        longest_s = max(longest_s, time.perf_counter() - started_s - FRAME_S)
    return longest_s


def save_busy_game(kind: str, path: Path) -> None:
    with generate(kind) as game:
        game.run("45m")
        world, people = game.world, game.simulation.totals()["pax_present"]
        print(f"{len(world.entities):,} entities, {len(world.trains):,} trains, {people:,} passengers")
        timed("Save", lambda: game.save(path))


def main() -> None:
    warm_up_once()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "game.sav")
        save_busy_game(sys.argv[1] if sys.argv[1:] else "country", path)
        print(f"File: {path.stat().st_size / 1e6:.1f} MB")
        timed("Load", lambda: Game.load(path)).close()

        engine, saved = Engine.load(path), []
        engine.wait_until_ready()
        engine.speed, engine.paused, until_s = math.inf, False, time.perf_counter() + 10
        pause_s = longest_pause_s(engine, lambda: time.perf_counter() > until_s)
        print(f"Longest pause of the window's thread, flat out: {pause_s * 1e3:.0f} ms")
        engine.save(path, saved.append, saved.append)
        print(f"  and while saving: {longest_pause_s(engine, lambda: saved) * 1e3:.0f} ms")
        engine.close()


if __name__ == "__main__":
    main()
