"""Multiplayer on loopback.

python -m benchmarks.multiplayer SAVE    joining, traffic, speed and the delay of an edit
python -m benchmarks.multiplayer week    four processes edit a town for a game week, direct and delayed
"""

import contextlib
import math
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from game.engine.engine import Engine
from game.net.guest import GuestEngine
from game.net.host import Host
from game.world.track import Position, Signal
from tests.support.games import answer, drafted, pump
from tests.support.sharing import Proxy, play_together, town_save

SPAN_S = 6 * 3_600


def seconds_to_run(engine, until):
    started = time.perf_counter()
    engine.pause_at, engine.speed, engine.paused = until, math.inf, False
    while engine.clock < until:
        engine.poll()
        time.sleep(1 / 60)
    return time.perf_counter() - started


def guest_process(invitation):
    """Prints the seconds to join. For each input line, it times a new signal or waits for a clock time."""
    import game.sim.simulation  # noqa: F401 (the window has loaded it before the player joins)

    rng, started = random.Random(0), time.perf_counter()
    with contextlib.closing(GuestEngine(invitation, "Guest", threads=1)) as guest:
        pump(guest, lambda: guest.snapshot is not None)
        print(time.perf_counter() - started, flush=True)
        for line in sys.stdin:
            if line.strip() == "edit":
                at = Position(rng.choice(sorted(guest.world.tracks)), 1)
                edit = drafted(guest.world, lambda draft, at=at: draft.put(Signal(draft.new_id(), at)))
                started = time.perf_counter()
                answer(guest, guest.submit, edit)
                print(time.perf_counter() - started, flush=True)
            else:
                while guest.clock < int(line):
                    guest.poll()
                    time.sleep(1 / 60)
                print(guest.resynchronised, flush=True)


def measure(save):
    with contextlib.closing(Engine.load(save, threads=1)) as alone:
        pump(alone, lambda: alone.snapshot is not None)
        start = alone.clock
        seconds_to_run(alone, start + 60)
        alone_s = seconds_to_run(alone, start + 60 + SPAN_S)
    with contextlib.closing(Engine.load(save, threads=1)) as engine:
        pump(engine, lambda: engine.snapshot is not None)
        with contextlib.closing(Proxy(Host(engine, port=0).invitation)) as proxy:
            command = [sys.executable, "-m", "benchmarks.multiplayer", "guest", str(proxy.invitation)]
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
            ) as guest:

                def reply(request):
                    print(request, file=guest.stdin)
                    return float(guest.stdout.readline())

                print(f"joining: {float(guest.stdout.readline()):.1f} s, {proxy.bytes_passed / 1e6:.1f} MB")
                seconds_to_run(engine, start + 60)
                reply(start + 60)
                before, started = proxy.bytes_passed, time.perf_counter()
                seconds_to_run(engine, start + 60 + SPAN_S)
                fetched_again = reply(start + 60 + SPAN_S)
                shared_s = time.perf_counter() - started
                print(f"traffic, flat out: {(proxy.bytes_passed - before) / shared_s / 1e3:.1f} kB/s")
                print(f"a core each: {SPAN_S / shared_s:,.0f}x, {alone_s / shared_s:.0%} of one core alone")
                print(f"fetched again: {fetched_again:.0f} times")
                for speed in (0, 1, 60):
                    engine.speed, engine.paused = speed or 1, not speed
                    delays = []
                    for _ in range(21):
                        time.sleep(0.1)
                        delays.append(1e3 * reply("edit"))
                    print(
                        f"edit, {speed}x: median {statistics.median(delays):.0f}, worst {max(delays):.0f} ms"
                    )


def week():
    for delay_s in (0, 0.2):
        with tempfile.TemporaryDirectory() as folder:
            final_hash, reports, kills = play_together(town_save(Path(folder)), 7 * 86_400, delay_s)
        hashes = {final_hash, *(report["hash"] for report in reports)}
        edits, differed = (sum(report[key] for report in reports) for key in ("edits", "differed"))
        print(f"delay {delay_s} s: {len(hashes)} hash, {edits}+ edits, {kills} killed, {differed} differed")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["guest", invitation]:
            guest_process(invitation)
        case ["week"]:
            week()
        case [save]:
            measure(Path(save))
