"""The sweep and the search each choose the journey that brute force does, ride for ride."""

import random

import pytest

from game.core.clock import HOUR, WEEK
from game.pax.journeys import Planner
from game.pax.router import Method
from game.world.rules import Rules
from tests.support.brute_force import BruteForce, rides_of, summary
from tests.support.timetables import random_timetable

RULES = Rules(1)


@pytest.mark.parametrize("first_seed", range(0, 120, 20))
def test_both_methods_match_brute_force_on_random_timetables(first_seed):
    found = changing = 0
    for seed in range(first_seed, first_seed + 20):
        timetable, draw = random_timetable(seed), random.Random(seed)
        schedule = timetable.schedule()
        stations = timetable.stations
        asked = [(*draw.sample(stations, 2), WEEK + 60 * draw.randint(-130, 30)) for _ in range(40)]
        brute = BruteForce(schedule, WEEK - 3 * HOUR, 3 * WEEK)
        expected = [summary(brute, *question) for question in asked]
        for method in (Method.SWEEP, Method.SEARCH):
            journeys = Planner(schedule, RULES, method=method).journeys(*zip(*asked, strict=True))
            assert [rides_of(journey) for journey in journeys] == expected, (seed, method)
        found += sum(arrival is not None for arrival, _ in expected)
        changing += sum(len(rides) > 1 for _, rides in expected)
    assert found > 300 and changing > 40
