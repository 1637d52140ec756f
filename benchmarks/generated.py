"""Generated networks keep time: the city for a week and the others for a day, with no passengers.

uv run python benchmarks/generated.py [KIND ...] [--seeds 0 1 2] [--demand 0]
"""

import argparse
import sys
import time

from game.api.generate import generate
from game.core.clock import WEEK
from game.engine.warm_up import warm_up_once

SPANS = {"city": "7d", "country": "1d", "continent": "1d"}
FAULTS = ("collisions", "deadlocks", "signals_passed_at_danger")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(SPANS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--demand", type=float, default=0.0)
    options = parser.parse_args()
    warm_up_once()
    passed = True
    for kind in options.kinds:
        for seed in options.seeds:
            started_s = time.process_time()
            with generate(kind, seed=seed, riders=False) as game:
                made_s = time.process_time() - started_s
                runs, calls = game.simulation.schedule.runs, game.simulation.schedule.calls
                lengths_s = calls["arrival_s"][runs["first_call"] + runs["call_count"] - 1]
                under_way = ((game.clock - runs["start_s"]) % WEEK < lengths_s).sum()
                info, report = game.info(), game.simulate(SPANS[kind], demand=options.demand)
            on_time = report["calls_within_60s"] / report["calls"]
            lost = (
                report["pax_at_start"] + report["pax_spawned"] - report["pax_arrived"] - report["pax_gave_up"]
            )
            faults = sum(report[name] for name in FAULTS) + abs(lost - report["pax_at_end"])
            passed &= not faults and (on_time >= 0.95 or options.demand > 0)
            print(
                f"{kind} {seed}: made in {made_s:.0f} s, {info['stations']:,} stations, "
                f"{under_way:,} trains under way, {len(info['problems'])} problems; "
                f"{SPANS[kind]}: {on_time:.3%} within 60 s, {faults} faults",
                flush=True,
            )
    sys.exit(not passed)


if __name__ == "__main__":
    main()
