"""Alters the inside of a save at random, keeping its checksum good, then loads and runs what is accepted.

    uv run python -m tests.support.save_fuzzer FIRST_SEED COUNT

Anything but a Refusal or a clean run is a fault. With NUMBA_BOUNDSCHECK=1, so is an index out of range.
"""

import faulthandler
import random
import resource
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np

from game.api import Game, Refusal
from game.engine.warm_up import warm_up_once
from tests.support.games import town
from tests.support.saves import parts, write_parts

NUMBERS = [
    0,
    1,
    -1,
    2,
    7,
    255,
    1_000,
    86_400,
    604_799,
    10**6,
    10**9,
    2**31 - 1,
    -(2**31),
    2**40,
    2**62,
    -(2**63),
]
ODD_VALUES = [None, True, "", "Track", b"", [], {}, 0.5, 1e300, float("nan"), float("inf")]
MOST_SECONDS, MOST_BYTES = 60, 6 * 2**30


def places(value):
    """Every (container, key) inside a decoded value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def alter_entity(body, rng):
    entities = [entity for group in body["entities"] for entity in group]
    kind = rng.choice(sorted({entity["type"] for entity in entities}))
    entity = rng.choice([entity for entity in entities if entity["type"] == kind])
    container, key = rng.choice(list(places(entity)))
    old, choice = container[key], rng.random()
    if choice < 0.15:
        del container[key]
    elif choice < 0.25 and isinstance(container, list):
        container.append(old)
    elif choice < 0.55 and type(old) is int:
        container[key] = old + rng.choice([-1, 1, 2, -1_000, 50_000])
    else:
        container[key] = rng.choice(NUMBERS if choice < 0.9 else ODD_VALUES)
    return f"{kind} {key}: {old!r:.40}"


def alter_column(body, rng):
    name = rng.choice(sorted(name for name, (_, data) in body["state"].items() if data))
    dtype, data = body["state"][name]
    column, choice = np.frombuffer(data, dtype).copy(), rng.random()
    at = rng.randrange(len(column))
    if choice < 0.1:
        column = np.delete(column, at) if choice < 0.05 else np.append(column, column[at])
    elif choice < 0.3:
        column[at] = rng.choice(column)
    elif choice < 0.55:
        column[at] = np.array(column[at].item() + rng.choice([-1, 1, 5, -100])).astype(dtype)
    else:
        odd = ODD_VALUES[-4:] if column.dtype.kind == "f" else []
        with np.errstate(over="ignore"):
            column[at] = np.array(rng.choice(NUMBERS + odd)).astype(dtype)
    body["state"][name] = [dtype, column.tobytes()]
    return f"{name}[{at}] = {column[at : at + 1]}"


def altered(encoded, rng):
    """The body's bytes after one alteration, and what that was."""
    if rng.random() < 0.1:
        at = rng.randrange(min(len(encoded), 12_000))
        return encoded[:at] + rng.randbytes(rng.randrange(4)) + encoded[
            at + rng.randrange(4) :
        ], f"bytes at {at}"
    body = msgspec.msgpack.decode(encoded)
    what = (alter_entity if rng.random() < 0.35 else alter_column)(body, rng)
    return msgspec.msgpack.encode(body), what


def is_accepted(path):
    try:
        game = Game.load(path, threads=1)
    except Refusal:
        return False
    with game:
        game.simulation.snapshot()
        game.run(700)
        game.simulation.snapshot(), game.info(), game.capture()
        for train in game.world.trains:
            game.simulation.describe_train(train)
    return True


def fuzz(path, seeds):
    with town() as game:
        game.run("47m")
        game.save(path)
    summary, encoded = parts(path)
    accepted = 0
    for seed in seeds:
        body, what = altered(encoded, random.Random(seed))
        write_parts(path, summary, body)
        print(seed, what, flush=True)  # the last line names the cause of a crash
        faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
        accepted += is_accepted(path)
    faulthandler.cancel_dump_traceback_later()
    print(f"accepted {accepted} refused {len(seeds) - accepted}")


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    faulthandler.enable()
    warm_up_once()
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    with tempfile.TemporaryDirectory() as scratch:
        fuzz(Path(scratch, "fuzzed.sav"), range(first, first + count))
