"""Turn a layout into stations, track, links, signals and platforms."""

from collections import Counter

import numpy as np

from game.build.gtfs.lanes import Lanes
from game.build.gtfs.layout import Layout, Piece
from game.build.gtfs.standards import OVERRUN_M
from game.build.gtfs.traffic import Service
from game.core.units import MM_PER_M
from game.edits.draft import Draft
from game.formats.gtfs.feed import Feed
from game.geo.projection import distance_m
from game.world import shapes
from game.world.station import Platform, Station, Walk
from game.world.track import Direction, Link, Position, Signal, Stretch, Track, TrackKind

_SIGNAL_SET_BACK_MM = 4_000  # from the end of a track
_BLOCKS_A_HEADWAY = 5
_LONGEST_BLOCK_M = 12_000
_CRUISE = {TrackKind.TRAM: 8, TrackKind.METRO: 14, TrackKind.MAIN_LINE: 22, TrackKind.HIGH_SPEED: 40}  # m/s
_WALKING_SPEED = 1.1  # m/s
_SHORTEST_WALK_S, _LONGEST_WALK_S = 60, 10_800


def build_stations(draft: Draft, feed: Feed) -> list[int]:
    """The ids of the feed's stations, in its order."""
    ids = [
        draft.put(Station(draft.new_id(), station.name, station.lon, station.lat, station.code)).id
        for station in feed.stations
    ]
    for origin, destination, seconds in feed.transfers:
        if origin == destination:
            if seconds is not None:
                draft.update(ids[origin], change_s=seconds)
            continue
        if seconds is None:
            a, b = feed.stations[origin], feed.stations[destination]
            seconds = max(_SHORTEST_WALK_S, round(distance_m(a.lon, a.lat, b.lon, b.lat) / _WALKING_SPEED))
        if seconds <= _LONGEST_WALK_S:
            draft.put(Walk(draft.new_id(), ids[origin], ids[destination], seconds))
    return ids


class Trackwork:
    def __init__(
        self, draft: Draft, layout: Layout, lanes: Lanes, services: list[Service], station_ids: list[int]
    ) -> None:
        self.draft, self.layout = draft, layout
        self.tracks: dict[Piece, Track] = {}
        self.platforms: dict[Piece, int] = {}
        fast = {
            port
            for service in services
            if service.stock.family.track_kind == TrackKind.HIGH_SPEED
            for step in service.steps
            for port in step.way
        }
        pieces = layout.pieces()
        for piece in pieces:
            kind = TrackKind.HIGH_SPEED if piece.port in fast else layout.standard(piece.port).kind
            self.tracks[piece] = draft.put(Track(draft.new_id(), piece.shape, kind, one_way=piece.exit_end))
        numbers = Counter[int]()
        for piece in pieces:
            self._link(piece)
            if piece.lane:
                self._signal_lane(piece, lanes.headways_s[piece.lane])
            elif piece.group:
                self._signal_exit(piece)
                if piece.group.station is not None:
                    numbers[piece.group.station] += 1
                    self._add_platform(
                        piece, station_ids[piece.group.station], str(numbers[piece.group.station])
                    )

    def waypoint(self, piece: Piece) -> Position:
        track = self.tracks[piece]
        return Position(track.id, track.length_mm // 2)

    def _link(self, piece: Piece) -> None:
        for after, between in piece.exits.items():
            ends = [(piece, piece.exit_end, between or after), *([(between, 1, after)] if between else [])]
            for before, end, following in ends:
                link = Link(self.draft.new_id(), self.tracks[before].id, end, self.tracks[following].id, 0)
                self.draft.put(link)

    def _signal(self, piece: Piece, offset_mm: int, direction: Direction = 1) -> None:
        self.draft.put(Signal(self.draft.new_id(), Position(self.tracks[piece].id, offset_mm, direction)))

    def _signal_exit(self, piece: Piece) -> None:
        length_mm = shapes.length_mm(piece.shape)
        set_back_mm = min(_SIGNAL_SET_BACK_MM, length_mm // 8)
        if piece.exit_end:
            self._signal(piece, length_mm - set_back_mm)
        else:
            self._signal(piece, set_back_mm, -1)

    def _signal_lane(self, piece: Piece, headway_s: float) -> None:
        """Blocks are short enough for the lane's closest trains to run on green."""
        track = self.tracks[piece]
        block_m = _CRUISE[track.kind] * headway_s / _BLOCKS_A_HEADWAY
        block_m = min(max(block_m, self.layout.standard(piece.port).shortest_block_m), _LONGEST_BLOCK_M)
        blocks = max(1, round(track.length_mm / MM_PER_M / block_m))
        for offset_mm in np.linspace(0, track.length_mm, blocks + 1)[1:-1].tolist():
            self._signal(piece, round(offset_mm))
        self._signal_exit(piece)

    def _add_platform(self, piece: Piece, station_id: int, name: str) -> None:
        track = self.tracks[piece]
        overrun_mm = min(OVERRUN_M * MM_PER_M, track.length_mm // 5)
        stretch = Stretch(track.id, overrun_mm, track.length_mm - overrun_mm)
        self.platforms[piece] = self.draft.put(Platform(self.draft.new_id(), station_id, (stretch,), name)).id
