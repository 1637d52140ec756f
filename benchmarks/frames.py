"""What a frame of the map costs, from the whole network down to one station.

    python benchmarks/frames.py SAVE [--size 1280x720] [--frames 120]

The camera pans and zooms while the game runs, with a new snapshot for every frame. "Python" is the window
thread's CPU time outside OpenGL's draw calls, in which a software renderer shades its vertices.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from game.api import Game
from game.geo.projection import to_map
from game.render.basemap.layer import BasemapLayer
from game.render.camera import Camera
from game.render.map_view import MapView


class DrawClock:
    """Adds up the thread's CPU time inside draw calls."""

    def __init__(self) -> None:
        self.seconds = 0.0
        render = moderngl.VertexArray.render

        def timed(*arguments: Any, **named: Any) -> None:
            start = time.thread_time()
            render(*arguments, **named)
            self.seconds += time.thread_time() - start

        moderngl.VertexArray.render = timed  # type: ignore[method-assign]


def settle(view: MapView, game: Game, camera: Camera) -> float:
    start, snapshot = time.perf_counter(), game.simulation.snapshot()
    while True:
        view.ask_line_paths(lambda question, done: done(question(game.simulation)))
        view.draw(camera, snapshot)
        view.ctx.finish()
        if not view.busy:
            return time.perf_counter() - start
        time.sleep(0.02)


def measure(view: MapView, game: Game, camera: Camera, frames: int, draws: DrawClock) -> np.ndarray:
    """Milliseconds of Python, of CPU on all threads, and on the wall: a row for each frame."""
    rows, zoom = [], camera.zoom
    for frame in range(frames):
        game.simulation.run(1)
        snapshot = game.simulation.snapshot()
        camera.pan(6 * math.cos(frame / 15), 4 * math.sin(frame / 15))
        camera.zoom = zoom + 0.4 * math.sin(frame / 20) ** 2
        wall, cpu = time.perf_counter(), time.thread_time() - draws.seconds
        all_threads = time.process_time()
        view.draw(camera, snapshot, 0.5)
        cpu = time.thread_time() - draws.seconds - cpu
        view.ctx.finish()
        rows.append((cpu, time.process_time() - all_threads, time.perf_counter() - wall))
    return 1_000 * np.array(rows)


def busiest_place(game: Game) -> tuple[float, float]:
    """The station nearest the middle of the grid square that has the most stations."""
    x, y = to_map(*np.array([(each.lon, each.lat) for each in game.world.stations.values()]).T)
    _, square, counts = np.unique(np.round((x + 1j * y) / 4_000), return_inverse=True, return_counts=True)
    inside = square == counts.argmax()
    nearest = np.hypot(x - x[inside].mean(), y - y[inside].mean()).argmin()
    return x[nearest], y[nearest]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("save", type=Path)
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--frames", type=int, default=120)
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))
    ctx = moderngl.create_context(standalone=True, backend="egl")
    ctx.simple_framebuffer((width, height)).use()
    with Game.load(options.save) as game:
        game.set_rules(demand_factor=0.0)  # routing would only take processors from the renderer
        world, view, draws = game.world, MapView(ctx, BasemapLayer(ctx)), DrawClock()
        view.set_world(world)
        track_km = sum(track.length_mm for track in world.tracks.values()) / 1e6
        print(f"{len(world.stations):,} stations, {len(world.trains):,} trains, {track_km:,.0f} km of track")
        print(f"{ctx.info['GL_RENDERER']}, {width}x{height}")
        print("zoom  ready s  Python ms: median  mean   p99  all CPU ms  frames a second")
        camera, box, centre = Camera(width=width, height=height), view.box_of(), busiest_place(game)
        assert box
        whole = camera.view_of(box)
        for place in [whole, *((*centre, zoom) for zoom in (7, 9, 11, 13, 15, 17, 19) if zoom > whole[2])]:
            camera.jump_to(*place)
            ready_s = settle(view, game, camera)
            python_ms, cpu_ms, wall_ms = measure(view, game, camera, options.frames, draws).T
            spread = (
                f"{np.median(python_ms):17.2f} {python_ms.mean():5.2f} {np.percentile(python_ms, 99):5.1f}"
            )
            rates = f"{np.median(cpu_ms):11.0f} {1_000 / wall_ms.mean():16.0f}"
            print(f"{place[2]:4.1f} {ready_s:8.1f}  {spread} {rates}", flush=True)
        view.release()


if __name__ == "__main__":
    main()
