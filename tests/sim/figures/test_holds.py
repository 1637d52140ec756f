import msgspec
import pytest

from game.sim.figures import kinds
from game.world.world import Change
from tests.support.figures import totals_by
from tests.support.railway import Railway, back
from tests.support.running import Running


def delays(railway, seconds):
    """Seconds lost, by cause and station."""
    sim = Running(railway).sim
    sim.run(seconds)
    return {
        (cause, station): lost_s
        for cause in range(kinds.PLATFORM_TAKEN, kinds.SLOW_RUNNING + 1)
        for (station,), lost_s in totals_by(sim, "incidents", cause, "station", "seconds").items()
    }


def plain_line():
    """2 km takes 120 s."""
    railway = Railway()
    line = railway.track(6_000, one_way=1)
    railway.signal(line, 1_500)
    railway.signal(line, 2_150)
    platforms = [railway.platform(line, at, at + 100) for at in (0, 2_000, 4_000)]
    return railway, platforms, [railway.world.platforms[key].station for key in platforms]


def test_a_train_on_time_loses_nothing():
    railway, (a, b, c), _ = plain_line()
    railway.train((railway.timing((a, 0), (b, 160), (c, 320)), 100))
    assert delays(railway, 900) == {}


def test_a_timetable_that_is_too_tight_is_blamed_once():
    railway, (a, b, c), (_, second, _) = plain_line()
    railway.train((railway.timing((a, 0), (b, 60), (c, 260)), 100))
    lost = delays(railway, 900)
    assert lost[kinds.SLOW_RUNNING, second] == pytest.approx(60, abs=2)
    assert {station for _, station in lost} == {second}


def test_lateness_that_comes_of_an_edit_is_not_blamed_on_the_leg():
    railway, (a, b, c), _ = plain_line()
    timing = railway.timing((a, 0), (b, 160), (c, 400))
    train = railway.train((timing, 100))
    game = Running(railway).run(150)
    game.edit(lambda draft: draft.update(timing, arrivals_s=(0, 70, 400), departures_s=(0, 70, 400)))
    late = game.run(600).calls(train)[1]
    assert late["arrival"] - late["planned_arrival"] >= 50
    assert not totals_by(game.sim, "incidents", kinds.SLOW_RUNNING, "station")


def test_a_taken_platform_is_blamed_at_its_station():
    railway, (a, b, c), (_, second, _) = plain_line()
    timing = railway.timing((a, 0), (b, 130), (c, 700))
    railway.world.apply([_with_departures(railway, timing, (0, 500, 700))])
    railway.train((timing, 100))
    railway.train((railway.timing((a, 0), (b, 130)), 300))
    assert delays(railway, 1_500) == {(kinds.PLATFORM_TAKEN, second): pytest.approx(230, abs=30)}


def test_waiting_for_an_oncoming_train_is_blamed_on_single_track():
    #  in  ---S--\
    #             >------ end
    #  out ------/
    railway = Railway()
    inward, outward = railway.track(1_000, one_way=1), railway.track(1_000, one_way=-1)
    single = railway.track(6_000, after=[inward, outward])
    railway.signal(inward, 950)
    start, end = railway.platform(inward, 0, 100), railway.platform(single, 5_900, 6_000)
    timing = railway.timing((start, 0), (end, 400), (back(railway.platform(outward, 0, 100)), 800))
    railway.train((timing, 100))
    railway.train((timing, 500))
    lost = delays(railway, 2_000)
    assert max(lost, key=lost.get) == (kinds.SINGLE_TRACK, railway.world.platforms[end].station)


def test_waiting_at_a_crossing_is_blamed_on_the_junction():
    railway = Railway()
    east, north = railway.track(3_000, one_way=1), railway.track(3_000, one_way=1, limit_kmh=20)
    railway.crossing(east, 1_500, north, 1_500)
    for track, seconds, start in ((north, 600, 100), (east, 180, 200)):
        railway.signal(track, 400)
        railway.signal(track, 1_700)
        ends = railway.platform(track, 0, 100), railway.platform(track, 2_900, 3_000)
        railway.train((railway.timing((ends[0], 0), (ends[1], seconds)), start))
    assert list(delays(railway, 1_200)) == [(kinds.JUNCTION, railway.world.platforms[ends[1]].station)]


def _with_departures(railway, timing, departures_s):
    before = railway.world.timings[timing]
    return Change(before, msgspec.structs.replace(before, departures_s=departures_s))
