"""From starting the program to a usable map, offscreen.

uv run python -m benchmarks.launch [SAVE] [--cold]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The program itself, with each frame watched. It imports nothing that the game would not.
WATCHED = """
import json, sys, time
from game.cli.main import main
from game.ui import launch

def watched(*arguments, headless, open_app=launch._open):
    app = open_app(*arguments, headless=True)
    frame, times, fractions = app.frame, {}, set()

    def timed(*arguments, **named):
        frame(*arguments, **named)
        engine = app.ui.engine
        fractions.add(engine.progress)
        times.setdefault("first frame", time.time())
        if app.view.tiles.meshes or not engine.world.tracks:
            times.setdefault("railway drawn", time.time())
            if not engine.busy:
                print(json.dumps([times | {"ready to run": time.time()}, len(fractions - {None})]))
                app.running = False

    app.frame = timed
    return app

launch._open = watched
main(sys.argv[1:])
"""


def measure(save: Path | None, cold: bool = False) -> tuple[dict[str, float], int]:
    """Seconds until each stage, and how many different values the progress bar showed."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = {"THROUGHLINE_HOME": scratch} | ({"THROUGHLINE_CACHE": f"{scratch}/cache"} if cold else {})
        command = [sys.executable, "-c", WATCHED, *([str(save)] if save else [])]
        started_s = time.time()
        times, shown = json.loads(subprocess.check_output(command, env=os.environ | folders))
    return {stage: at_s - started_s for stage, at_s in times.items()}, shown


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("save", type=Path, nargs="?")
    parser.add_argument("--cold", action="store_true", help="with nothing compiled")
    stages, steps = measure(**vars(parser.parse_args()))
    print(
        *(f"{stage}: {seconds:.2f} s" for stage, seconds in stages.items()),
        f"{steps} steps of progress",
        sep="\n",
    )
