"""The interface's Python time a frame, with each of the window's own panels and tabs showing.

python benchmarks/interface.py SAVE

It is the CPU time of the window's thread for input, catching up with the sim, and laying out ImGui, while the
game runs at 60x. Drawing the map is left out: benchmarks/ has a script for that.
"""

import sys
import time
from pathlib import Path

import numpy as np

from game.engine.engine import Engine
from game.ui.launch import settle
from game.ui.window import configure, open_window

FRAMES = 120
FRAME_S = 1 / 60


def measure(app, name):
    for _ in range(10):
        app.frame(FRAME_S, paint=False)
        time.sleep(FRAME_S)
    times_ms = []
    for _ in range(FRAMES):
        started = time.thread_time()
        app.frame(FRAME_S, paint=False)
        times_ms.append((time.thread_time() - started) * 1e3)
        time.sleep(FRAME_S)
    print(f"{name:34} {np.median(times_ms):8.2f} {max(times_ms):8.2f}", flush=True)


def main(save):
    configure(headless=True)
    window, gl = open_window()
    from game.ui import discovery
    from game.ui.app import App
    from game.ui.panels import lists
    from game.ui.parts import Tab
    from game.world.service import Pattern

    app = App(window, gl, Engine.load(save), personal=False)
    ui, world = app.ui, app.ui.world
    settle(app)
    ui.engine.speed, ui.engine.paused = 60, False
    print(f"{len(world.stations):,} stations, {len(world.lines):,} lines, {len(world.trains):,} trains")
    print(f"{'Showing':34} {'median':>8} {'worst ms':>8}")
    measure(app, "The bars alone")
    longest = max(world.table(Pattern).values(), key=lambda pattern: len(pattern.stops))
    station = world.platforms[longest.stops[0].berth.platform].station
    running = ui.snapshot.trains[ui.snapshot.trains["track_count"] > 0]["id"]
    for entity_id in (longest.line, station, int(running[0])):
        for tab in discovery.parts(Tab):
            if isinstance(world.entities[entity_id], tab.kind):
                ui.select(entity_id, tab=tab)
                measure(app, f"{tab.kind.__name__}: {tab.title}")
    ui.select(0)
    for panel in (lists.LinesPanel, lists.StationsPanel, lists.TrainsPanel):
        opened = ui.open_panel(panel)
        measure(app, f"{panel.title} list")
        ui.close_panel(opened)
    app.close()
    if app.errors:
        raise next(iter(app.errors.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
