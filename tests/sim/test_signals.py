import math

import pytest

from tests.support.railway import Railway
from tests.support.running import Running


def plain_line(signals=()):
    railway = Railway()
    line = railway.track(5_000, one_way=1)
    for at in signals:
        railway.signal(line, at)
    return railway, line, railway.platform(line, 0, 100), railway.platform(line, 4_900, 5_000)


@pytest.mark.parametrize("signals", [(), range(150, 4_900, 37), (1_000, 1_001, 3_000)])
def test_an_undisturbed_train_takes_the_leg_timers_time(signals):
    railway, _, origin, destination = plain_line(signals)
    cars = railway.cars(kmh=160, power_kw=2_000, resistance=None)
    train = railway.train((railway.timing((origin, 0), (destination, 100)), 100), cars=cars)
    start, end = Running(railway).run(500).calls(train)
    assert start["departure"] == 100
    assert end["arrival"] - 100 == math.ceil(railway.leg(origin, destination, cars=cars).seconds)


def test_a_follower_brakes_gently_for_a_red_signal_and_says_why():
    railway, line, origin, destination = plain_line([2_000])
    beyond = railway.platform(line, 3_000, 3_100)
    leader = railway.train(
        (railway.timing((railway.platform(line, 2_500, 2_600), 0), (beyond, 600), (destination, 800)), 60)
    )
    follower = railway.train((railway.timing((origin, 0), (destination, 300)), 60))
    game = Running(railway).run(61)
    hardest = 0
    while (view := game.train(follower))["speed"] > 0:
        hardest = min(hardest, view["acceleration"])
        game.run(1)
    assert hardest == pytest.approx(-1)
    assert game.body(follower) == [(line, 1_900_000, 2_000_000)]
    report = game.sim.describe_train(follower)
    assert (report.status, report.waiting_for) == ("Waiting for the track ahead, held by", leader)


def merge_junction():
    #  west ---S1--\
    #               >--- trunk
    #  south --S2--/
    railway = Railway()
    west, south = railway.track(1_000, one_way=1), railway.track(1_000, one_way=1)
    trunk = railway.track(1_000, after=[west, south], one_way=1)
    for branch in (west, south):
        railway.signal(branch, 980)
    origins = [railway.platform(branch, 0, 100) for branch in (west, south)]
    return railway, trunk, origins, railway.platform(trunk, 900, 1_000)


def test_the_longest_waiter_gets_the_junction():
    railway, trunk, (west, south), end = merge_junction()
    blocker = railway.train((railway.timing((railway.platform(trunk, 300, 400), 0), (end, 60)), 60))
    second = railway.train((railway.timing((west, 0), (end, 200)), 20))
    first = railway.train((railway.timing((south, 0), (end, 200)), 10))
    game = Running(railway)
    game.run_until(lambda: game.train(second)["waiting_for"] == blocker and game.train(second)["speed"] == 0)
    game.run_until(lambda: game.train(first)["speed"] > 0)
    assert game.train(second)["waiting_for"] in (first, 0) and game.train(second)["speed"] == 0
    assert game.run(1).train(second)["waiting_for"] == first


def test_of_two_claims_in_one_step_the_lower_id_takes_the_whole_path():
    railway, trunk, origins, end = merge_junction()
    low, high = (railway.train((railway.timing((origin, 0), (end, 200)), 10)) for origin in origins)
    game = Running(railway).run(75)
    assert trunk in [track for track, *_ in game.held(low)]
    assert game.held(high)[-1][2] == 980_000
    assert len(game.run(300).calls(high)) == 2
