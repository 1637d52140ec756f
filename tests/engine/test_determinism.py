"""The state after a step depends only on the save and the commands."""

import math
import random
import subprocess
import sys

import msgspec
import pytest

from game.api import Game
from game.edits.commands import Logged
from game.edits.limits import encoded
from game.engine.engine import Engine
from tests.support.games import answer, meddle, pump, shared_out, town


@pytest.fixture(scope="module", params=[1, 2])
def played(request):
    """Three hours of a town with passengers and random edits: its log, last clock and hashes."""
    rng = random.Random(request.param)
    with town() as game:
        for _ in range(40):
            game.run(rng.randrange(540))
            meddle(game, rng)
        game.run(900)
        totals = game.simulation.totals()
        assert totals["pax_arrived"] > 200 and totals["pax_aboard"] > 0 and len(game.log) > 25
        assert totals["collisions"] == totals["signals_passed_at_danger"] == 0
        assert totals["pax_spawned"] == totals["pax_arrived"] + totals["pax_gave_up"] + totals["pax_present"]
        return game.log, game.clock, game.simulation.part_hashes()


def replayed(played, interrupt=lambda game: game, threads=1, longest_run=10**6):
    """The hashes after the same commands, with `interrupt` called between random numbers of steps."""
    log, end, _ = played
    game, rng = shared_out(Game.new(threads=threads)), random.Random(7)
    for clock, command in [*log, (end, None)]:
        while game.clock < clock:
            game.run(min(rng.randint(1, longest_run), clock - game.clock))
            game = interrupt(game)
        if command:
            game.apply(command)
    with game:
        return game.simulation.part_hashes()


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_number_of_threads_changes_nothing(played, threads):
    assert replayed(played, threads=threads) == played[2]


def test_the_size_of_batches_changes_nothing(played):
    assert replayed(played, longest_run=7) == played[2]


def test_clearing_caches_changes_nothing(played):
    assert replayed(played, lambda game: game.simulation.drop_caches() or game, longest_run=400) == played[2]


def test_saving_and_loading_in_mid_run_changes_nothing(played, tmp_path):
    def reload(game):
        with game:
            game.save(tmp_path / "game.sav")
        return Game.load(tmp_path / "game.sav", threads=2)

    assert replayed(played, reload, longest_run=900) == played[2]


def test_looking_at_the_game_changes_nothing(played):
    def look(game):
        game.info(), game.capture(), game.simulation.snapshot(), game.journey("A", "East", game.clock)
        game.simulation.company.history("line", "hour")
        for train in game.world.trains:
            game.simulation.describe_train(train)
        return game

    assert replayed(played, look, longest_run=900) == played[2]


def test_a_log_replays_from_its_bytes(played):
    log, end, hashes = played
    with Game.new() as game:
        game.replay(msgspec.msgpack.decode(encoded(log), type=list[Logged]))
        game.run(end - game.clock)
        assert game.simulation.part_hashes() == hashes


def test_the_speed_of_the_game_changes_nothing(played):
    log, end, hashes = played
    engine, rng = Engine.new(threads=2), random.Random(3)
    for clock, command in [*log, (end, None)]:
        for stop, speed in ((clock - 4, rng.choice([20_000, math.inf])), (clock, rng.choice([100, 500]))):
            if engine.clock < stop:
                engine.speed, engine.pause_at, engine.paused = speed, stop, False
                pump(engine, lambda stop=stop: engine.paused and engine.clock >= stop)
        if command:
            answer(engine, engine.submit, command)
    assert answer(engine, engine.ask, lambda sim: sim.part_hashes()) == hashes
    engine.close()


def test_a_different_command_gives_a_different_hash():
    with town() as one, town() as other:
        other.set_rules(seed=1)
        other.undo()
        assert one.state_hash() == other.state_hash()
        other.borrow(1)
        assert one.state_hash() != other.state_hash()


def test_a_new_game_keeps_nothing_of_the_last(played, pytestconfig):
    script = "from tests.support.games import town; game = town(); game.run(1800); print(game.state_hash())"
    fresh = subprocess.run(
        [sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    with Game.new() as game:
        assert (game.undo_label, game.log, game.world.tracks) == (None, [], {})
    with town() as game:
        game.run(1_800)
        assert game.state_hash() == fresh.stdout.strip(), fresh.stderr
