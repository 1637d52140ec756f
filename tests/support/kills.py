"""Kills a process in the middle of saving, again and again, and checks the file after each kill.

uv run python -m tests.support.kills 200
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from game.formats.save import read_save

# It saves without pause, numbering each save in its state and reporting it once written.
SAVER = """
import itertools, os, sys
from pathlib import Path
import numpy as np
from game.engine.session import blank_game
from game.formats.save import Capture, write_save
summary, world, _ = blank_game()
bulk = np.frombuffer(os.urandom(3_000_000), np.uint8)
for number in itertools.count(int(sys.argv[2])):
    state = {"number": np.array([number]), "bulk": bulk}
    write_save(Path(sys.argv[1]), Capture(summary, list(world.entities.values()), world.next_id, state))
    print(number, flush=True)
"""


def kill_while_saving(folder, kills, seed=0):
    """Returns how many of the kills left a partly written file, and so certainly came in mid-write."""
    path, rng, held, mid_write = folder / "game.sav", random.Random(seed), 0, 0
    for _ in range(kills):
        with subprocess.Popen(
            [sys.executable, "-c", SAVER, path, str(held + 1)], stdout=subprocess.PIPE
        ) as saver:
            first = saver.stdout.readline()
            time.sleep(rng.uniform(0, 0.06))
            saver.kill()
            reported = int((first + saver.stdout.read()).split()[-1])
        (held,) = read_save(path).state["number"]
        assert held in (reported, reported + 1)
        leftovers = set(folder.iterdir()) - {path}
        mid_write += bool(leftovers)
        for leftover in leftovers:
            leftover.unlink()
    return mid_write


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        count = kill_while_saving(Path(scratch), int(sys.argv[1]))
        print(f"{sys.argv[1]} kills, {count} of them in mid-write: the save was whole after each")
