import math

import pytest

from game.sim.snapshot import Doing
from game.world.service import Berth, Stop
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


def test_a_train_waits_for_a_flat_crossing():
    railway = Railway()
    roads = railway.track(1_000, one_way=1), railway.track(1_000, one_way=1)
    railway.crossing(roads[0], 500, roads[1], 500)
    ends = [(railway.platform(road, 0, 100), railway.platform(road, 900, 1_000)) for road in roads]
    first, second = (railway.train((railway.timing((a, 0), (b, 100)), 10)) for a, b in ends)
    game = Running(railway).run(20)
    assert game.train(second)["waiting_for"] == first
    game.run_until(lambda: game.train(second)["speed"] > 0)
    assert game.body(first)[0][1] >= 515_000


def test_a_train_never_waits_with_its_tail_on_a_switch():
    railway, trunk, (west, _), end = merge_junction()
    railway.signal(trunk, 60)
    railway.train((railway.timing((railway.platform(trunk, 300, 400), 0), (end, 60)), 3_000), stabled=False)
    train = railway.train((railway.timing((west, 0), (end, 200)), 2_950))
    game = Running(railway, clock=2_900).run(140)
    assert game.train(train)["speed"] == 0 and trunk not in [track for track, *_ in game.held(train)]


def test_a_signal_shows_proceed_from_its_claim_until_the_head_passes():
    railway, _, origin, destination = plain_line()
    signal = railway.signal(next(iter(railway.world.tracks)), 2_000)
    train = railway.train((railway.timing((origin, 0), (destination, 300)), 10))
    game = Running(railway)
    game.run_until(lambda: signal in game.sim.snapshot().clear_signals)
    assert 1_700_000 < game.body(train)[0][2] < 1_830_000
    game.run_until(lambda: signal not in game.sim.snapshot().clear_signals)
    assert 2_020_000 <= game.body(train)[0][2] <= 2_040_000


def test_a_train_takes_a_free_alternative_platform():
    railway = Railway()
    approach = railway.track(2_000, one_way=1)
    railway.signal(approach, 1_980)
    roads = [railway.track(300, after=[approach], one_way=1) for _ in range(2)]
    onward = railway.track(1_000, after=roads, one_way=1)
    usual = railway.platform(roads[0], 50, 250)
    other = railway.platform(roads[1], 50, 250, station=railway.world.platforms[usual].station)
    origin, end = railway.platform(approach, 0, 100), railway.platform(onward, 900, 1_000)
    either = Stop(Berth(usual), alternatives=(Berth(other),))
    slow = railway.train((railway.timing((origin, 0), (either, 900), (end, 1_000)), 10))
    fast = railway.train((railway.timing((origin, 0), (either, 130), (end, 300)), 200))
    game = Running(railway).run(329)
    assert [game.body(train)[0][0] for train in (slow, fast)] == roads
    assert game.run(200).calls(fast)["departure"][1] <= 345


def test_a_train_enters_the_map_only_on_free_track():
    railway, line, origin, destination = plain_line([1_000, 3_000])
    middle = railway.platform(line, 2_000, 2_100)
    through = railway.train((railway.timing((origin, 0), (destination, 300)), 0))
    entering = railway.train((railway.timing((middle, 0), (destination, 300)), 150))
    game = Running(railway).run(100)
    assert (game.train(entering)["doing"], game.train(entering)["waiting_for"]) == (Doing.OFF_MAP, through)
    game.run_until(lambda: game.train(entering)["doing"] != Doing.OFF_MAP)
    assert game.body(through)[0][1] >= 2_100_000


def test_a_claim_for_two_crossings_that_others_hold_by_turns_is_granted_in_the_end():
    railway = Railway()
    road = railway.track(1_000, one_way=1)
    for at, offset in ((400, 0), (600, 20)):
        across = railway.track(3_000, one_way=1)
        railway.crossing(road, at, across, 1_500)
        for signal_at in range(200, 2_900, 200):
            railway.signal(across, signal_at)
        timing = railway.timing(
            (railway.platform(across, 0, 100), 0), (railway.platform(across, 2_900, 3_000), 200)
        )
        for start in range(offset, 1_200, 40):
            railway.train((timing, 100 + start))
    ends = railway.platform(road, 0, 100), railway.platform(road, 900, 1_000)
    waiter = railway.train((railway.timing((ends[0], 0), (ends[1], 100)), 300))
    game = Running(railway).run(420)
    assert 330 <= game.calls(waiter)["departure"][0] <= 400


def fast_trains_at_a_merge():
    railway = Railway()
    branches = [railway.track(40_000, one_way=1) for _ in range(3)]
    trunk = railway.track(20_000, after=branches, one_way=1)
    for track in (*branches, trunk):
        for at in range(15, 39_000 if track != trunk else 19_000, 15):
            railway.signal(track, at)
    end = railway.platform(trunk, 19_900, 20_000)
    cars = railway.cars(kmh=300)
    origins = [railway.platform(branch, 0, 100) for branch in branches]
    return railway, [
        railway.train((railway.timing((origin, 0), (end, 900)), 1), cars=cars) for origin in origins
    ]


def test_a_fast_train_passes_five_signals_in_a_step_whatever_the_thread_count():
    railway, trains = fast_trains_at_a_merge()
    game = Running(railway)
    game.sim.run(300)
    before = game.body(trains[0])[0][2]
    view = game.run(1).train(trains[0])
    assert view["speed"] == pytest.approx(300 / 3.6)
    assert game.body(trains[0])[0][2] // 15_000 - before // 15_000 >= 5
    game.sim.run(899)
    assert not game.faults() and all(len(game.calls(train)) == 2 for train in trains)
    for threads in (2, 5):
        other = Running(railway, threads=threads)
        other.sim.run(1_200)
        assert other.sim.state_hash() == game.sim.state_hash()
