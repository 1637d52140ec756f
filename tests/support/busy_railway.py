"""A railway with a little of every kind of service, and random edits to it."""

from game.core.clock import HOUR
from game.world.rules import RULES_ID, ZoneMode
from game.world.service import Band, Run, Stop
from game.world.station import Station, Walk
from game.world.stock import Train
from game.world.track import Position, Signal, SignalKind, TrackStatus
from game.world.world import Change
from tests.support.lines import Lines


def busy_railway():
    """Two interleaved lines with a depot and some fixed runs, a single-track line, and a ring."""
    railway = Lines()
    to_c, to_d = railway.forked()
    depot = railway.station("Depot")
    railway.platform(railway.track(300, after=[railway.stub_of(to_c[0])]), 100, 290, depot)
    red = railway.line(to_c, trains=4, depot=depot, bands=(Band(6 * HOUR, 20 * HOUR, 600),))
    railway.line(to_d, trains=4, name="Blue", interleaved_with=red)
    railway.line(railway.single_track([3_000, 4_000]), trains=2, name="Green")
    times = railway.timing(*zip(railway.ring(), range(0, 1_000, 200), strict=True))
    for start_s in (0, 400):
        railway.train((times, start_s), (times, start_s + HOUR))
    shuttle = railway.timing(*zip(to_c[:3], (0, 200, 500), strict=True))
    railway.train(*((shuttle, start_s) for start_s in range(6 * HOUR, 9 * HOUR, 1_500)))
    return railway


def random_change(railway, random):
    world = railway.world

    def one(table):
        return table[random.choice(sorted(table)).item()]

    def new(kind, *fields):
        world.next_id += 1
        return Change(None, kind(world.next_id - 1, *fields))

    line, train, track, pattern = one(world.lines), one(world.trains), one(world.tracks), one(world.patterns)
    shift, platform, number = one(world.shifts), one(world.platforms), int(random.integers(1, 60))
    station, timing = one(world.stations), one(world.timings)
    dwelling = tuple(Stop(stop.berth, dwell_s=number) for stop in pattern.stops)
    changes = [
        lambda: railway.changed(track.id, limit_kmh=20 + number),
        lambda: railway.changed(track.id, status=TrackStatus(number % 2)),
        lambda: Change(one(world.links), None),
        lambda: Change(one(world.signals), None),
        lambda: new(
            Signal,
            Position(platform.stretches[0].track, platform.stretches[0].to_mm),
            SignalKind.PLATFORM_STOP,
        ),
        lambda: railway.changed(platform.id, station=one(world.stations).id),
        lambda: railway.changed(one(world.stations).id, lon=number * 30_000_000, catchment_m=500),
        lambda: railway.changed(one(world.stations).id, name=f"Renamed {number}"),
        lambda: railway.changed(line.id, suspended=not line.suspended),
        lambda: railway.changed(line.id, service_speed_kmh=30 + number, technical=number < 20),
        lambda: railway.changed(line.id, bands=(Band(5 * HOUR, 9 * HOUR, 60 * number),) * (number % 3)),
        lambda: railway.changed(line.id, interleaved_with=one(world.lines).id * (number % 2)),
        lambda: railway.changed(line.id, depot=one(world.stations).id),
        lambda: railway.changed(pattern.id, stops=dwelling),
        lambda: railway.changed(
            shift.id, runs=tuple(Run(run.timing, run.start_s + number) for run in shift.runs)
        ),
        lambda: railway.changed(train.id, shift=0, line=line.id),
        lambda: railway.changed(train.cars[0].type, top_speed_kmh=40 + number),
        lambda: new(Train, "New", train.cars, 0, line.id),
        lambda: Change(train, None),
        lambda: new(Station, "New", station.lon + 500 * number, station.lat),
        lambda: new(Walk, station.id, one(world.stations).id, number),
        lambda: railway.changed(
            timing.id, arrivals_s=(*timing.arrivals_s[:-1], timing.arrivals_s[-1] - 20 * (number % 2) + 10)
        ),
        lambda: railway.changed(RULES_ID, zone_mode=ZoneMode(number % 3), walk_link_m=80 * number),
    ]
    return changes[random.integers(len(changes))]()
