"""Small railways for tests. Trains never read coordinates, so these have lengths and links but no layout."""

from game.rail.consist import consist_of
from game.rail.legs import LegTimer
from game.rail.network import Network
from game.rail.targets import berth_target, waypoint_target
from game.world.rules import RULES_ID, Rules
from game.world.service import Berth, Line, Pattern, Run, Shift, Stop, Timing
from game.world.station import Platform, Station
from game.world.stock import Car, CarType, Train, Turning
from game.world.track import Crossing, Link, Position, Shape, Signal, SignalKind, Stretch, Track, TrackKind
from game.world.world import Change, World


def mm(metres):
    return round(metres * 1000)


def straight(metres):
    return Shape((0, round(metres * 90)), (0, 0), (mm(metres),), (0,))


class Railway:
    def __init__(self):
        self.world = World()
        self.world.apply([Change(self.world.rules, Rules(RULES_ID, demand_factor=0.0, sandbox=True))])

    def add(self, kind, /, *fields, **named):
        entity = kind(self.world.next_id, *fields, **named)
        self.world.next_id += 1
        self.world.apply([Change(None, entity)])
        return entity.id

    def track(self, metres, *, after=(), before=(), **fields):
        """A track that starts at the far ends of `after` and ends at the near ends of `before`."""
        track = self.add(Track, straight(metres), **{"kind": TrackKind.HIGH_SPEED, **fields})
        for other in after:
            self.add(Link, other, 1, track, 0)
        for other in before:
            self.add(Link, track, 1, other, 0)
        return track

    def crossing(self, track_a, at_a, track_b, at_b):
        return self.add(Crossing, track_a, mm(at_a), track_b, mm(at_b))

    def signal(self, track, at, direction=1, kind=SignalKind.PATH):
        return self.add(Signal, Position(track, mm(at), direction), kind)

    def platform(self, track, start, end, station=None):
        place = len(self.world.stations)
        station = station or self.add(
            Station, f"Station {place + 1}", place % 500 * 200_000, place // 500 * 200_000, catchment_m=0
        )
        return self.add(Platform, station, (Stretch(track, mm(start), mm(end)),))

    def cars(self, metres=100, *, kmh=72, **fields):
        """One car that accelerates and brakes at a constant 1 m/s²."""
        fields = {"power_kw": 100_000, "capacity": 100, "resistance": (0.0, 0.0, 0.0), **fields}
        mass = fields.pop("mass_kg", 100_000)
        return (Car(self.add(CarType, f"test.{self.world.next_id}", "Car", mm(metres), mass, kmh, **fields)),)

    def timing(self, *calls, **line):
        """Each call is (a Stop, a Berth or a platform, seconds after the start)."""
        stops = tuple(place if isinstance(place, Stop) else Stop(berth(place)) for place, _ in calls)
        times = tuple(time for _, time in calls)
        return self.add(Timing, self.add(Pattern, self.add(Line, "Line", **line), stops), times, times)

    def train(self, *runs, cars=None, turning=Turning.AUTOMATIC, stabled=True):
        """Each run is (timing, start). The train leaves the map after the last unless `stabled` is False."""
        shift = [Run(timing, start) for timing, start in runs]
        shift[-1] = Run(*runs[-1], stabled)
        name = f"Train {len(self.world.trains) + 1}"
        return self.add(Train, name, cars or self.cars(), self.add(Shift, tuple(shift)), turning=turning)

    def leg(self, origin, destination, *, cars=None, via=(), turning=Turning.AUTOMATIC, service_speed=0.0):
        consist = consist_of(self.world, cars or self.cars(), turning)
        targets = [*map(waypoint_target, via), berth_target(self.world, berth(destination))]
        timer = LegTimer(Network(self.world))
        return timer.time(consist, berth_target(self.world, berth(origin)), targets, service_speed)


def berth(place):
    return place if isinstance(place, Berth) else Berth(place)


def back(platform):
    return Berth(platform, -1)
