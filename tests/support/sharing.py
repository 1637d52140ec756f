"""Shared games on loopback: in one process, or as real processes behind a slow and jittery proxy."""

import asyncio
import contextlib
import json
import random
import subprocess
import sys
import time

from game.core.errors import Refusal
from game.engine.engine import Engine
from game.net.guest import GuestEngine
from game.net.host import Host
from game.net.invitations import parse_invitation
from game.net.loop import NetworkLoop
from tests.support.games import answer, random_command, town


def town_save(folder):
    with town() as game:
        game.save(folder / "town.sav")
    return folder / "town.sav"


class Table:
    """A host and its guests in this process."""

    def __init__(self, save):
        self.engine = Engine.load(save, threads=1)
        self.host = Host(self.engine, "Host", port=0)
        self.engines = [self.engine]

    def join(self, name="Guest", invitation=None):
        self.engines.append(GuestEngine(str(invitation or self.host.invitation), name, threads=1))
        self.until(lambda: self.engines[-1].snapshot is not None)
        return self.engines[-1]

    def until(self, condition, within_s=240):
        deadline = time.monotonic() + within_s
        while not condition():
            assert time.monotonic() < deadline, [engine.failure for engine in self.engines]
            time.sleep(0.002)
            for engine in self.engines:
                engine.poll()

    def run_to(self, clock):
        self.engine.pause_at, self.engine.speed, self.engine.paused = clock, float("inf"), False
        self.until(lambda: self.engine.paused and self.engine.clock == clock)

    def agree(self, *guests):
        self.until(lambda: all(state_hash(guest) == state_hash(self.engine) for guest in guests), 60)

    def close(self):
        for engine in reversed(self.engines):
            engine.close()


def state_hash(engine):
    return answer(engine, engine.ask, lambda simulation: simulation.state_hash())


class Proxy:
    """Forwards a loopback port, delaying each piece in each direction without reordering any."""

    def __init__(self, invitation, delay_s=0.0, jitter_s=0.0):
        self._port, self._delay_s, self._jitter_s = invitation.port, delay_s, jitter_s
        self._rng, self._writers, self._loop = random.Random(1), [], NetworkLoop()
        self.bytes_passed = 0
        self._server = self._loop.start(asyncio.start_server(self._pair, "127.0.0.1", 0)).result()
        self.invitation = invitation._replace(port=self._server.sockets[0].getsockname()[1])

    def cut(self):
        self._loop.call(lambda: [writer.transport.abort() for writer in self._writers])

    def close(self):
        self.cut()
        self._loop.call(self._server.close)
        self._loop.close()

    async def _pair(self, reader, writer):
        with contextlib.suppress(OSError, asyncio.CancelledError):
            self._writers.append(writer)
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            self._writers.append(far_writer)
            await asyncio.gather(self._pipe(reader, far_writer), self._pipe(far_reader, writer))

    async def _pipe(self, reader, writer):
        loop, due = asyncio.get_running_loop(), 0.0
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                self.bytes_passed += len(data)
                due = max(due + 1e-6, loop.time() + self._delay_s + self._rng.uniform(-1, 1) * self._jitter_s)
                loop.call_at(due, lambda data=data: writer.is_closing() or writer.write(data))
        loop.call_at(due + 1e-3, writer.close)


def play_together(save, game_seconds, delay_s=0.0, seed=0):
    """A server and three guests, all real processes, until the clock has run `game_seconds`.

    The server's speed changes, one guest joins late, and guests are killed and replaced. Returns the
    final hash of the server's save, the guests' last reports, and how many were killed.
    """
    rng, kills = random.Random(seed), 0
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    record = save.with_suffix(".log")
    command = [
        sys.executable,
        "-m",
        "game",
        "serve",
        str(save),
        "--port",
        "0",
        "--threads",
        "1",
        "--record",
        str(record),
    ]
    with contextlib.ExitStack() as stack:

        def start(arguments):
            process = stack.enter_context(subprocess.Popen(arguments, **pipes))
            stack.callback(process.kill)
            return process

        def new_guest():
            return start([sys.executable, "-m", __name__, str(proxy.invitation), str(rng.random())])

        def report(guest, request="report"):
            print(request, file=guest.stdin)
            return json.loads(guest.stdout.readline())

        server = start(command)
        proxy = Proxy(parse_invitation(server.stdout.readline()), delay_s / 2, delay_s / 4)
        stack.callback(proxy.close)
        guests = [new_guest(), new_guest()]
        started = report(guests[0])["clock"]
        for share in (0.2, 0.4, 0.6, 0.8, 1.0):
            while report(guests[0])["clock"] < started + share * game_seconds:
                print(
                    rng.choice(["pause", "speed 1", "speed 600", *["speed 20000", "speed max"] * 2]),
                    file=server.stdin,
                )
                time.sleep(rng.uniform(0.05, 0.4))
                print("play", file=server.stdin)
            if share in (0.4, 0.8):
                report(guests[1])
                guests.pop(1).kill()
                kills += 1
            if share < 1 and len(guests) < 3:
                guests.append(new_guest())
        for guest in guests:
            report(guest, "rest")
        print("pause", file=server.stdin)
        for _ in range(240):
            time.sleep(0.5)
            reports = [report(guest, "hash") for guest in guests]
            if all(each["settled"] for each in reports) and len({each["hash"] for each in reports}) == 1:
                break
        server.terminate()
        assert server.wait(120) == 0
    info = subprocess.run(
        [sys.executable, "-m", "game", "info", str(save), "--json"], capture_output=True, check=True
    )
    return json.loads(info.stdout)["state_hash"], reports, kills


def _be_a_guest(invitation, seed):
    """Makes random edits until told to rest, and answers each line of its input with a report."""
    import select

    rng, engine = random.Random(seed), GuestEngine(invitation, "Guest", threads=1)
    editing, asked, outcomes = True, 0, []
    while True:
        engine.poll()
        if editing and engine.snapshot and asked - len(outcomes) < 3 and rng.random() < 0.3:
            asked += 1
            if rng.random() < 0.2:
                engine.undo(outcomes.append, outcomes.append)
            else:
                with contextlib.suppress(Refusal):
                    asked -= 1
                    command = random_command(engine.world, engine.clock, rng)
                    asked += 1
                    engine.submit(command, outcomes.append, outcomes.append)
        if engine.snapshot and select.select([sys.stdin], [], [], 0)[0]:
            if not (request := sys.stdin.readline().strip()):
                return
            editing &= request != "rest"
            report = {
                "clock": engine.clock,
                "edits": sum(not isinstance(outcome, Refusal) for outcome in outcomes),
                "settled": engine.paused and asked == len(outcomes),
                "differed": sum("differed" in notice for notice in engine._notices),
                "hash": state_hash(engine) if request == "hash" else "",
            }
            print(json.dumps(report), flush=True)
        time.sleep(0.05)


if __name__ == "__main__":
    _be_a_guest(*sys.argv[1:])
