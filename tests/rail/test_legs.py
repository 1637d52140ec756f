import math

import pytest

from game.world.service import Berth
from game.world.stock import Turning
from game.world.track import Link, Position, SignalKind
from tests.support.railway import Railway, back


def tracks_of(leg):
    return [stretch.track for stretch in leg.stretches]


def rest_to_rest(metres, top):
    """Seconds at 1 m/s² both ways."""
    return metres / top + top if metres >= top * top else 2 * math.sqrt(metres)


@pytest.mark.parametrize("metres", [0.5, 30, 399, 401, 1_000, 54_321])
def test_constant_acceleration_matches_the_closed_form(metres):
    railway = Railway()
    line = railway.track(60_000)
    origin, destination = railway.platform(line, 0, 100), railway.platform(line, metres, metres + 100)
    leg = railway.leg(origin, destination)
    assert leg.metres == pytest.approx(metres)
    assert leg.seconds == pytest.approx(rest_to_rest(metres, 20), abs=1e-3)


def test_service_speed_caps_the_leg():
    railway = Railway()
    line = railway.track(3_000)
    leg = railway.leg(railway.platform(line, 0, 100), railway.platform(line, 2_000, 2_100), service_speed=10)
    assert leg.seconds == pytest.approx(rest_to_rest(2_000, 10), abs=1e-3)


def test_a_limit_holds_until_the_tail_has_cleared_it():
    railway = Railway()
    first = railway.track(3_000)
    slow = railway.track(100, after=[first], limit_kmh=36)
    last = railway.track(3_000, after=[slow])
    ends = railway.platform(first, 0, 400), railway.platform(last, 2_600, 3_000)
    leg = railway.leg(*ends, cars=railway.cars(400))
    # 500 m at half speed, and 2.5 s lost in slowing and again in speeding up.
    assert leg.seconds == pytest.approx(rest_to_rest(5_700, 20) + 25 + 5, abs=1e-3)


def test_a_train_centres_itself_unless_a_stop_signal_or_a_point_says_otherwise():
    railway = Railway()
    line = railway.track(2_000)
    origin, long = railway.platform(line, 0, 100), railway.platform(line, 1_000, 1_300)
    assert railway.leg(origin, long).stretches[-1].to_mm == 1_200_000
    railway.signal(line, 1_280, kind=SignalKind.PLATFORM_STOP)
    assert railway.leg(origin, long).stretches[-1].to_mm == 1_280_000
    assert railway.leg(origin, Berth(long, 1, 150_000)).stretches[-1].to_mm == 1_150_000


def diamond(upper_m, lower_m):
    railway = Railway()
    west = railway.track(500)
    upper, lower = railway.track(upper_m, after=[west]), railway.track(lower_m, after=[west])
    east = railway.track(500, after=[upper, lower])
    return railway, upper, lower, railway.platform(west, 0, 100), railway.platform(east, 400, 500)


def test_the_shorter_way_wins_and_a_tie_goes_to_the_lower_id():
    railway, upper, lower, *ends = diamond(801, 800)
    assert lower in tracks_of(railway.leg(*ends))
    railway, upper, lower, *ends = diamond(800, 800)
    assert upper in tracks_of(railway.leg(*ends))


def test_a_waypoint_forces_the_longer_way():
    railway, upper, _, *ends = diamond(900, 800)
    assert upper in tracks_of(railway.leg(*ends, via=[Position(upper, 1_000)]))


def test_a_one_way_signal_closes_its_track_to_the_other_direction():
    railway, upper, lower, *ends = diamond(900, 800)
    railway.signal(lower, 400, -1, SignalKind.ONE_WAY)
    assert upper in tracks_of(railway.leg(*ends))


def test_a_train_sets_off_tail_first_unless_it_never_flips():
    railway = Railway()
    line = railway.track(2_000)
    west, east = railway.platform(line, 0, 100), railway.platform(line, 1_900, 2_000)
    assert railway.leg(east, back(west)).metres == 1_900
    assert not railway.leg(east, back(west), turning=Turning.NEVER).found


@pytest.mark.parametrize(("loop_m", "metres"), [(1_000, 400 + 1_000 + 2_000), (90, 0)])
def test_a_train_that_never_flips_turns_on_a_loop_that_is_longer_than_itself(loop_m, metres):
    railway = Railway()
    line = railway.track(2_000)
    loop = railway.track(loop_m, after=[line])
    railway.add(Link, loop, 1, line, 1)
    west, east = railway.platform(line, 0, 100), railway.platform(line, 1_500, 1_600)
    leg = railway.leg(east, back(west), turning=Turning.NEVER)
    assert (leg.metres, leg.reversals) == (metres, 0)


@pytest.mark.parametrize(("train_m", "fits"), [(60, True), (100, False)])
def test_a_train_reverses_only_where_it_fits(train_m, fits):
    # arrival ---\
    #             >--- 80 m headshunt
    # departure -/
    railway = Railway()
    arrival, departure = railway.track(500), railway.track(500)
    railway.track(80, after=[arrival, departure])
    ends = railway.platform(arrival, 0, 200), back(railway.platform(departure, 0, 200))
    leg = railway.leg(*ends, cars=railway.cars(train_m))
    assert (leg.found, leg.reversals) == (fits, int(fits))


def test_a_train_backs_into_a_berth_that_faces_it():
    railway = Railway()
    line = railway.track(1_000)
    stub = railway.track(200, after=[line])
    leg = railway.leg(railway.platform(line, 0, 100), back(railway.platform(stub, 0, 200)))
    assert (leg.metres, leg.reversals) == (1_050, 1)


def test_a_train_longer_than_all_the_track_does_not_fit():
    railway = Railway()
    line = railway.track(300)
    leg = railway.leg(railway.platform(line, 0, 50), railway.platform(line, 250, 300), cars=railway.cars(400))
    assert leg.too_long and not leg.found


def test_holds_run_from_the_claim_until_the_tail_has_passed():
    railway = Railway()
    first = railway.track(2_000)
    second = railway.track(1_000, after=[first])
    last = railway.track(2_000, after=[second])
    railway.signal(first, 2_000)
    leg = railway.leg(railway.platform(first, 0, 100), railway.platform(last, 1_900, 2_000))
    (hold,) = leg.holds[leg.holds["track_id"] == second]
    # The head passes 2,000 m at 105 s, and would have to brake for it 10 s before.
    assert 92 <= hold["from_s"] <= 95
    assert hold["until_s"] == 160
