"""Building a railway by the names and places of its stations, with the editor's own builders."""

from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

from msgspec.structs import replace

from game.api.game import Game
from game.build.catalogue import cars_for
from game.build.layouts import Layout, Spot
from game.build.line_routes import Router, Visit
from game.build.lines import add_line, buy_trains
from game.build.snapping import Node, alongside, node_at
from game.build.spatial import TrackIndex
from game.build.standards import DEFAULT_CATCHMENT_M
from game.build.station_templates import Design, Template, station_on_track
from game.build.stations import merge_stations, usual_catchment_m
from game.build.stroke import Style, lay_stroke
from game.core.errors import Refusal
from game.core.units import E7_PER_DEGREE
from game.edits.draft import Draft
from game.geo.projection import to_map
from game.geo.zones import utc_offset_s
from game.world.lookups import station_of
from game.world.rules import RULES_ID, Rules
from game.world.track import Position

Place: TypeAlias = Sequence[float]  # latitude and longitude in degrees
Point: TypeAlias = tuple[str, float, float]  # a station's name, or "" for none, and its place

_SNAP = 600.0  # map units


class Railway:
    """Each method makes ordinary edits to `game`, at their ordinary prices."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.catchment_m = usual_catchment_m(game.world)  # of the stations that it builds
        self.index = TrackIndex(game.world)

    @classmethod
    def new(cls, name: str, home: Place, catchment_m: int = DEFAULT_CATCHMENT_M, **rules: Any) -> Self:
        """An empty game on the clock of `home`, with money for anything."""
        offset_s = utc_offset_s(round(home[1] * E7_PER_DEGREE), round(home[0] * E7_PER_DEGREE))
        railway = cls(
            Game.new(Rules(RULES_ID, name, home_offset_s=offset_s, **rules), cash_cents=10**13, threads=1)
        )
        railway.catchment_m = catchment_m
        return railway

    def edit(self, label: str, build: Callable[[Draft], object]) -> None:
        with self.game.edit(label) as draft:
            build(draft)
        self.index.apply(draft.applied.changes)

    def track(self, points: Sequence[Point], level: int = 0, **choices: Any) -> None:
        """A stroke through the points, and a station at each that has a name. `choices` are of `Style`.

        An end with no name joins any track that is there.
        """
        style = Style()._replace(**choices)
        nodes = [Node(*_on_map(point[1:]), level) for point in points]
        is_ring = nodes[0] == nodes[-1]
        for end in (0, -1):
            if not points[end][0] and not is_ring:
                nodes[end] = node_at(self.index, *nodes[end][:2], _SNAP, style.tracks, level)
        self.edit("Build track", lambda draft: lay_stroke(draft, self.index, nodes, style))
        for name, lat, lon in points[: len(points) - is_ring]:
            if name:
                self.station(name, (lat, lon), level)

    def station(self, name: str, place: Place, level: int = 0, template: Template = Template.PLAIN) -> None:
        """On the track at `place`. It joins any station of this name, or with none gets a local one."""
        positions = alongside(self.index, self.position(place, level))
        namesake = next((s.id for s in self.game.world.stations.values() if s.name == name), None)

        def build(draft: Draft) -> None:
            style = Style(catchment_m=self.catchment_m)
            station = station_on_track(draft, self.index, positions, Design(template), style)
            draft.update(station.id, name=name or station.name)
            if namesake and namesake != station.id:
                merge_stations(draft, namesake, station.id)

        self.edit("Build station", build)

    def layout(self, layout: Layout, place: Place, level: int = 0) -> None:
        """One of `game.build.layouts`, such as a crossover or a depot, on the track at `place`."""
        beside = alongside(self.index, self.position(place, level))
        spot = Spot(beside[-1], beside[0] if len(beside) > 1 else None, left=False)
        self.edit("Build layout", lambda draft: layout(draft, self.index, spot, Style()))

    def position(self, place: Place, level: int = 0) -> Position:
        hit = self.index.nearest_track(*_on_map(place), 3 * _SNAP, lambda track: track.start_level == level)
        if hit is None:
            raise Refusal(f"There is no track on level {level} near {place[0]}, {place[1]}.")
        return hit.facing(1)

    def line(
        self,
        name: str,
        stations: Sequence[str],
        trains: int,
        family: str,
        cars: int | None = None,
        express: bool = False,
        **fields: Any,
    ) -> None:
        """It calls at the stations between those named unless it is an express. A ring has no way back.

        `family` is a key of `game.build.catalogue.FAMILIES`, and `fields` are of `Line`.
        """
        visits = [Visit(self.game.station(station).id) for station in stations]
        route = Router(self.game.simulation.network).plan(visits, fill_in=not express)

        def build(draft: Draft) -> None:
            line = add_line(draft, route.stops, name)
            draft.update(line.id, **{"code": name[0], **fields})
            buy_trains(draft, line.id, trains, cars_for(draft, family, cars))

        self.edit("Make line", build)

    def change_stops(self, station: str, line_id: int = 0, **fields: Any) -> None:
        """Set fields of `Stop` wherever a line, or any line, calls at a station."""
        world, station_id = self.game.world, self.game.station(station).id

        def build(draft: Draft) -> None:
            for pattern in [each for each in world.patterns.values() if line_id in (0, each.line)]:
                stops = (
                    replace(s, **fields) if station_of(world, s) == station_id else s for s in pattern.stops
                )
                draft.update(pattern.id, stops=tuple(stops))

        self.edit("Change stops", build)


def _on_map(place: Place) -> tuple[float, float]:
    x, y = to_map(place[1] * E7_PER_DEGREE, place[0] * E7_PER_DEGREE)
    return float(x), float(y)
