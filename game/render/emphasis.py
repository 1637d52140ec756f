"""What stands out from the railway: the selection, what is under the mouse, and a tool's preview."""

from collections.abc import Iterable, Sequence

import numpy as np

from game.core.records import Array
from game.render.layer import Frame
from game.render.outlines import ghost, outline
from game.render.palette import Palette, mixed
from game.render.ribbon_art import marker_strokes, ribbon_strokes
from game.render.ribbons import MARKER, RIBBON, Ribbons, pitch
from game.render.scene import Scene
from game.render.strokes import STROKE, StrokePainter
from game.render.tile_art import NEAR_ZOOM
from game.world.world import Change, TrackMove, World


class Emphasis:
    def __init__(self, strokes: StrokePainter) -> None:
        self._glow, self._rings, self._lines, self._stops, self._ghost = (strokes.mesh() for _ in range(5))
        self.clear()

    def clear(self) -> None:
        self.selected = self.hovered = self.lines = self.stations = np.zeros(0, np.int64)
        self.revision: tuple[object, ...] = ()
        self._built_from: tuple[object, ...] = ()
        self._preview: tuple[Sequence[Change], Sequence[TrackMove], bool] = ((), (), True)
        self._ghost_for: object = None

    def highlight(self, selected: Iterable[int], hovered: Iterable[int]) -> None:
        revision = frozenset(selected), frozenset(hovered)
        if revision != self.revision:
            self.revision, self._built_from = revision, ()
            self.selected, self.hovered = (np.array(sorted(ids), np.int64) for ids in revision)

    def preview(self, changes: Sequence[Change], moves: Sequence[TrackMove], valid: bool) -> None:
        if (changes, moves, valid) != self._preview:
            self._preview, self._ghost_for = (changes, moves, valid), None

    def update(self, frame: Frame, scene: Scene, layout: Ribbons | None) -> None:
        near = frame.camera.zoom >= NEAR_ZOOM
        layout = None if near else layout
        sources = (scene, layout, frame.palette, near)
        if self._built_from and all(old is new for old, new in zip(self._built_from, sources, strict=True)):
            return
        self._built_from = sources
        self.lines = self.selected[scene.lines.find(self.selected)[1]]
        hovered = np.setdiff1d(self.hovered, self.selected)
        self._glow.write(
            np.concatenate(
                [
                    _glow(scene, layout, frame.palette, *each)
                    for each in ((hovered, 0.4), (self.selected, 0.8))
                ]
            )
        )
        markers = _markers(layout, np.union1d(self.selected, self.hovered))
        self._rings.write(marker_strokes(markers, int(frame.camera.zoom), frame.palette)[0])
        paths = (
            [path for path in scene.paths.values() if path.line_id in self.lines] if len(self.lines) else []
        )
        self.stations = np.array(sorted({each for path in paths for each in path.station_ids}), np.int64)
        stops = _markers(layout, self.stations)
        self._stops.write(np.concatenate(marker_strokes(stops, int(frame.camera.zoom), frame.palette)))
        self._lines.write(
            ribbon_strokes(
                layout.of_lines(self.lines) if layout and paths else np.zeros(0, RIBBON), frame.palette
            )
        )

    def draw_under(self, frame: Frame) -> None:
        frame.strokes.draw(
            self._glow, grow=2.5 + min(1.2 / frame.camera.metres_per_pixel / frame.camera.scale, 40)
        )

    def draw_rings(self, frame: Frame) -> None:
        frame.strokes.draw(
            self._rings, colour=frame.palette.accent, point_scale=pitch(frame.camera.zoom), grow=3.5
        )

    def draw_lines(self, frame: Frame) -> None:
        frame.strokes.draw(self._lines, point_scale=pitch(frame.camera.zoom), grow=0.4)

    def draw_stops(self, frame: Frame) -> None:
        frame.strokes.draw(self._stops, point_scale=pitch(frame.camera.zoom))

    def draw_preview(self, frame: Frame, world: World) -> None:
        if self._ghost_for is not frame.palette:
            changes, moves, valid = self._preview
            self._ghost_for = frame.palette
            self._ghost.write(ghost(world, changes, moves, frame.palette, valid))
        frame.strokes.draw(self._ghost, colour=frame.palette.halo, grow=1.2)
        frame.strokes.draw(self._ghost)

    def release(self) -> None:
        for mesh in (self._glow, self._rings, self._lines, self._stops, self._ghost):
            mesh.release()


def _markers(layout: Ribbons | None, station_ids: Array) -> Array:
    return layout.markers.rows[layout.markers.rows_of(station_ids)[0]] if layout else np.zeros(0, MARKER)


def _glow(scene: Scene, layout: Ribbons | None, palette: Palette, ids: Array, strength: float) -> Array:
    """Lines and served stations glow through their track only where no ribbons stand for them."""
    if not len(ids):
        return np.zeros(0, STROKE)
    if layout:
        ids = ids[~layout.markers.find(ids)[1]]
    else:
        ids = np.union1d(ids, scene.served["track"][np.isin(scene.served["line"], ids)])
    return outline(scene, ids, mixed(palette.land, palette.accent, strength))
