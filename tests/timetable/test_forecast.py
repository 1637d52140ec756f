"""A forecast made in slices, with what earlier ones left, is the one that would be made afresh."""

import random

import numpy as np
import pytest

from game.core.clock import DAY
from game.timetable.forecast import Forecaster, make_forecast
from tests.support.games import meddle, town


def holds_of(forecast):
    """Each of a day's moves, with what it holds between its own berths."""
    runs = forecast.schedule.runs
    moves = forecast.moves(np.arange(len(runs)), runs["start_s"], 0, DAY)
    return [
        (*move, forecast.legs[hop].holds.tobytes())
        for *move, hop in moves[["run", "stop", "leaves", "until", "hop"]].tolist()
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_forecast_that_edits_interrupt_ends_as_a_fresh_one(seed):
    rng, forecaster, compared = random.Random(seed), Forecaster(), 0
    with town() as game:
        timetable = game.simulation.timetable
        for _ in range(15):
            meddle(game, rng)
            for _ in range(rng.randrange(4)):
                forecaster.advance(timetable, 0)
            meddle(game, rng)
            while (forecast := forecaster.advance(timetable, 0)) is None:
                pass
            fresh = holds_of(make_forecast(timetable))
            assert holds_of(forecast) == fresh
            compared += len(fresh)
    assert compared
