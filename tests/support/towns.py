"""Small railways with a real layout, in London, for tests of lines and of the window."""

from game.build.line_routes import Router, Visit
from game.build.lines import add_line, buy_trains
from game.rail.network import Network
from game.world.lookups import station_of
from game.world.rules import RULES_ID, Rules
from game.world.world import Change
from tests.support.building import Site

NORTH_LONDON = (-0.2, 51.55)


class Town(Site):
    """Its stations are named by single letters."""

    def __init__(self):
        super().__init__(NORTH_LONDON)
        self.world.apply([Change(self.world.rules, Rules(RULES_ID, sandbox=True))])
        self.ids = {}

    def stations(self, **places):
        for name, (east, north) in places.items():
            self.ids[name] = station = self.station(east, north)
            self.build(lambda draft, station=station, name=name: draft.update(station, name=name))
        return self

    def place(self, name):
        station = self.world.stations[self.ids[name]]
        return station.lon, station.lat

    def router(self, line=None):
        return Router(Network(self.world), line)

    def plan(self, names, **how):
        return self.router().plan([Visit(self.ids[name]) for name in names], **how)

    def line(self, names, trains=0, **how):
        stops = self.plan(names, **how).stops
        self.build(lambda draft: add_line(draft, stops))
        line = max(self.world.lines)
        if trains:
            self.build(lambda draft: buy_trains(draft, line, trains))
        return line


def calls(world, stops):
    return "".join(world.stations[station_of(world, stop)].name for stop in stops)


def straight_town(**style):
    """A --- B --- C --- D --- E, 1.5 km apart."""
    town = Town()
    town.lay((0, 0), (6_200, 0), **style)
    return town.stations(A=(100, 0), B=(1_600, 0), C=(3_100, 0), D=(4_600, 0), E=(6_100, 0))


def forked_town():
    """As `straight_town`, with a branch to F that leaves between B and C, and G on a line of its own."""
    town = straight_town()
    town.lay((2_200, 0), (3_200, 500), (4_600, 1_500))
    town.lay((0, -1_500), (2_000, -1_500))
    return town.stations(F=(4_520, 1_443), G=(1_000, -1_500))


def ring_town(**style):
    town = Town()
    corners = [(0, 0), (1_500, -300), (3_000, 0), (3_300, 1_500), (3_000, 3_000), (1_500, 3_300), (0, 3_000)]
    town.lay(*corners, (-300, 1_500), (0, 0), stations=True, **style)
    for name, station in zip("ABCDEFGH", sorted(town.world.stations), strict=True):
        town.ids[name] = station
        town.build(lambda draft, station=station, name=name: draft.update(station, name=name))
    return town
