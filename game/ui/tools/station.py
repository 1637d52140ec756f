"""The station tool: a station on the track under the mouse, or with its own track in the open."""

import math

from game.build.snapping import Node, alongside, node_at, seen_from
from game.build.standards import CATCHMENTS_M, LONGEST_PLATFORM_MM, SHORTEST_PLATFORM_MM, STANDARDS
from game.build.station_templates import Design, Template, station_in_the_open, station_on_track
from game.build.stations import WIDER, could_widen
from game.build.stroke import lay_stroke
from game.edits.draft import Draft
from game.geo.population import people_within
from game.geo.projection import to_map
from game.ui import fields, overlay, theme, widgets
from game.ui.context import Context
from game.ui.parts import Pointer
from game.ui.tools.building import BuildTool
from game.ui.widgets import icons
from game.world import shapes
from game.world.shapes import Pose
from game.world.station import Station
from game.world.track import Position

WIDEST_CATCHMENT_M = 10_000
_TEMPLATES = ("Standard", "One platform", "With loops", "Terminus")
_TURN_STEP = math.radians(15)


def draw_catchment(ui: Context, station: Station, colour: int | None, fill: float) -> None:
    x, y = to_map(station.lon, station.lat)
    radius = station.catchment_m / shapes.scale_at(y) / ui.camera.units_per_point
    if 4 < radius < 20_000:
        overlay.ring(ui.to_screen(x, y), radius, colour, fill)


class StationTool(BuildTool):
    title = "Station"
    icon = icons.ICON_FA_LOCATION_DOT
    key = "B"
    about = "Place a station on track, or in the open with track of its own."
    order = 12

    def __init__(self, ui: Context) -> None:
        super().__init__(ui)
        self.design = Design()
        self.connect = True
        self.turn = 0.0  # of a station in the open, from the direction of the track that leads to it
        self.open_ends: list[Node] = []  # of the station last placed in the open
        self.shown: Station | None = None
        self._shown_ends: list[Node] = []
        self._in_the_way = 0  # the station under the mouse, if it leaves no room for another

    def leave(self) -> None:
        super().leave()
        self.open_ends, self.shown = [], None

    def hint(self) -> str:
        if self.open_ends and self.connect:
            return "Click to place the next station, joined to the last. [R] turns it. [Esc] starts afresh."
        return "Click track to put a station on it, or open ground for one with its own track. [R] turns it."

    def options(self) -> None:
        design, settings = self.design, self.settings
        if (template := fields.choice("Layout", _TEMPLATES, design.template)) is not None:
            self.design = design._replace(template=Template(template))
        length_m = round(design.length_m or STANDARDS[settings.style.kind].platform_m)
        limits = SHORTEST_PLATFORM_MM // 1_000, LONGEST_PLATFORM_MM // 1_000
        if (typed := fields.integer("Platforms", length_m, *limits, "m")) is not None:
            self.design = design._replace(length_m=typed)
        settings.access_field()
        if (
            typed := fields.integer("Catchment", settings.style.catchment_m, 0, WIDEST_CATCHMENT_M, "m")
        ) is not None:
            settings.style = settings.style._replace(catchment_m=typed)
        widgets.section("In the open")
        settings.kind_field()
        settings.level_field()
        if (degrees := fields.integer("Turn", round(math.degrees(self.turn)), -360, 360, "°")) is not None:
            self.turn = math.radians(degrees)
        tip = "Lays track from the station that you placed before."
        if (connect := fields.toggle("Join to the last station", self.connect, tip)) is not None:
            self.connect = connect
        settings.blueprint_field()

    def key_press(self, chord: str) -> bool:
        if step := {"R": _TURN_STEP, "Shift+R": -_TURN_STEP}.get(chord):
            self.turn = math.remainder(self.turn + step, math.tau)
        return bool(step) or self.settings.change_level(chord)

    def back(self) -> bool:
        chained, self.open_ends = bool(self.open_ends and self.connect), []
        return chained

    def hover(self, pointer: Pointer) -> None:
        self.shown, self._shown_ends = None, []
        position = None if pointer.alt else self.position_under(pointer)

        def build(draft: Draft) -> list[str]:
            self.shown = self._on_track(draft, position) if position else self._in_the_open(draft, pointer)
            return self._notes_on(self.shown)

        self.propose("Build station", build)
        taken = self.proposal.refusal and self.ui.index.nearest_platform(pointer.x, pointer.y, pointer.reach)
        self._in_the_way = self.ui.world.platforms[taken.platform].station if taken else 0
        if taken:
            self.ui.preview(())

    def _notes_on(self, station: Station) -> list[str]:
        """Until the first line is made, they say what wider access would bring."""
        world, reach = self.ui.world, self.ui.units.distance(station.catchment_m)
        people = people_within(station.lon, station.lat, station.catchment_m)
        notes = [station.name, f"{people:,} people within {reach}"]
        if not world.lines and could_widen(world.rules.challenge, station.catchment_m):
            more = people_within(station.lon, station.lat, CATCHMENTS_M[WIDER])
            notes += [f"{more:,} with Access set to {WIDER}"] * (more > people)
        return notes

    def click(self, pointer: Pointer) -> None:
        self.hover(pointer)
        self.commit()
        self.turn = 0.0 if self._shown_ends and self.connect else self.turn
        self.open_ends, self.shown = self._shown_ends, None

    def overlay(self) -> None:
        if self.proposal.refusal and self._in_the_way in self.ui.world.stations:
            if not self.ui.notices.bubble:  # only a click is told that there is no room
                overlay.cursor_note(f"{self.ui.world.stations[self._in_the_way].name} is here")
            return
        if self.shown and self.ui.pointer:
            for station in self.ui.index.in_box(Station, self.ui.camera.box())[:60]:
                draw_catchment(self.ui, self.ui.world.stations[station], theme.colours.muted, 0.0)
            draw_catchment(self.ui, self.shown, None, 0.08)
        super().overlay()

    def _on_track(self, draft: Draft, position: Position) -> Station:
        positions = (
            [position] if self.design.template == Template.HALT else alongside(self.ui.index, position)
        )
        return station_on_track(draft, self.ui.index, positions, self.design, self.settings.style)

    def _in_the_open(self, draft: Draft, pointer: Pointer) -> Station:
        index, here = self.ui.index, Pose(pointer.x, pointer.y, 0.0)
        tracks = 1 if self.design.template == Template.HALT else 2
        ends = [node_at(index, end.x, end.y, 5 / shapes.scale_at(end.y)) for end in self.open_ends]
        origin = min(
            (end for end in ends if end.on and self.connect),
            key=lambda end: abs(seen_from(here, Pose(end.x, end.y, 0.0))),
            default=None,
        )
        away = -seen_from(here, Pose(origin.x, origin.y, 0.0)) if origin else 1 + 0j
        pose = here._replace(heading=math.atan2(away.imag, away.real) + self.turn)
        style = self.settings.style._replace(tracks=tracks, stations=False, one_way=False)
        made = station_in_the_open(draft, index, pose, self.settings.level, self.design, style)
        if origin:
            tracks = max(tracks, len(origin.on))  # both tracks of a pair must lead on, even to one platform
            lay_stroke(draft, index, [origin, made.ends[0]], style._replace(tracks=tracks))
        self._shown_ends = made.ends[bool(origin) :]
        return made.station
