"""The cost of a train-step on one core, signals, pathfinding and audits included, with no passengers.

    python -m benchmarks.train_steps

Corridors is the generated network of that name. Each ring is 40 km of one-way track, in tracks of 500 m
with a signal on each, worked by ten trains.
"""

import time

from game.api.generate import generate
from game.sim.simulation import Simulation
from tests.support.railway import Railway

TRACK_M, TRACKS, TRAINS_A_LINE, HOURS = 500, 80, 10, 3


def ring_lines(trains, leg_km):
    railway = Railway()
    cars = railway.cars(120, kmh=90, power_kw=2_500, resistance=None)
    leg_s = round(42 * leg_km) + 55
    for line in range(trains // TRAINS_A_LINE):
        tracks = [railway.track(TRACK_M, one_way=1)]
        while len(tracks) < TRACKS:
            closes = tracks[:1] if len(tracks) == TRACKS - 1 else []
            tracks.append(railway.track(TRACK_M, after=tracks[-1:], before=closes, one_way=1))
        for track in tracks:
            railway.signal(track, 480)
        stops = [railway.platform(track, 300, 450) for track in tracks[:: round(1_000 * leg_km / TRACK_M)]]
        timing = railway.timing(*((stop, index * leg_s) for index, stop in enumerate([*stops, stops[0]])))
        lap_s = len(stops) * leg_s + 30
        for train in range(TRAINS_A_LINE):
            starts = range(60 + train * lap_s // TRAINS_A_LINE + line * 7 % 100, (HOURS + 2) * 3_600, lap_s)
            railway.train(*((timing, start) for start in starts), cars=cars)
    return railway.world


def nanoseconds_a_train_step(sim):
    """The best of three spans, since other work on the machine can only add to one."""
    sim.run(3_600)
    costs = []
    for _ in range(3):
        before, started = sim.totals()["train_seconds"], time.process_time()
        sim.run(HOURS * 1_200)
        seconds, totals = time.process_time() - started, sim.totals()
        costs.append(1e9 * seconds / (totals["train_seconds"] - before))
    assert not totals["collisions"] and not totals["deadlocks"]
    return min(costs)


def corridors(trains):
    with generate("corridors", lines=trains * 36 // 600) as game:
        return Simulation(game.world, clock=game.clock, threads=1)


if __name__ == "__main__":
    print("trains  network                 ns a train-step")
    for trains in (600, 6_000):
        print(f"{trains:6,}  {'corridors, 2 km legs':24}{nanoseconds_a_train_step(corridors(trains)):6.1f}")
        for leg_km in (1, 4, 20):
            cost = nanoseconds_a_train_step(Simulation(ring_lines(trains, leg_km), threads=1))
            print(f"{trains:6,}  {f'rings, {leg_km} km legs':24}{cost:6.1f}", flush=True)
