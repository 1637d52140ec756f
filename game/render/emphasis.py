"""What stands out from the railway: the selection, what is under the mouse, and a tool's preview."""

from collections.abc import Iterable, Sequence

import numpy as np

from game.render.layer import Frame
from game.render.outlines import ghost, outline
from game.render.palette import mixed
from game.render.ribbon_art import marker_strokes, marker_width, ribbon_strokes
from game.render.ribbons import MARKER, Ribbons, pitch
from game.render.scene import Scene
from game.render.strokes import STROKE, StrokePainter, between
from game.render.tile_art import NEAR_ZOOM
from game.world.world import Change, TrackMove, World


class Emphasis:
    def __init__(self, strokes: StrokePainter) -> None:
        self._glow, self._rings, self._lines, self._ghost = (strokes.mesh() for _ in range(4))
        self.clear()

    def clear(self) -> None:
        self.selected = self.hovered = self.lines = np.zeros(0, np.int64)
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
        sources = (scene, layout, frame.palette, near)
        if self._built_from and all(old is new for old, new in zip(self._built_from, sources, strict=True)):
            return
        self._built_from, palette = sources, frame.palette
        both = np.union1d(self.selected, self.hovered)
        self.lines = self.selected[scene.lines.find(self.selected)[1]]
        glows = [np.zeros(0, STROKE)]
        for ids, opacity in ((np.setdiff1d(self.hovered, self.selected), 0.45), (self.selected, 1.0)):
            if near:
                ids = (
                    np.union1d(ids, scene.served["track"][np.isin(scene.served["line"], ids)])
                    if len(ids)
                    else ids
                )
            elif layout:
                ids = ids[~layout.markers.find(ids)[1]]
            if len(ids):
                glows.append(outline(scene, ids, mixed(palette.land, palette.accent, opacity)))
        self._glow.write(np.concatenate(glows))
        markers = (
            layout.markers.rows[layout.markers.rows_of(both)[0]]
            if layout and not near
            else np.zeros(0, MARKER)
        )
        shifts = markers["start_shift"], markers["end_shift"]
        width = marker_width(markers, int(frame.camera.zoom))
        self._rings.write(between(markers["point"], markers["point"], palette.accent, width, shifts))
        strokes = [np.zeros(0, STROKE)]
        if layout and len(self.lines) and not near:
            stations = [
                each
                for path in scene.paths.values()
                if path.line_id in self.lines
                for each in path.station_ids
            ]
            stops = layout.markers.rows[layout.markers.rows_of(np.unique(np.array(stations, np.int64)))[0]]
            strokes += [
                ribbon_strokes(layout.of_lines(self.lines), palette),
                *marker_strokes(stops, layout.level, palette),
            ]
        self._lines.write(np.concatenate(strokes))

    def draw_under(self, frame: Frame) -> None:
        frame.strokes.draw(
            self._glow, grow=2.5 + min(1.2 / frame.camera.metres_per_pixel / frame.camera.scale, 40)
        )

    def draw_rings(self, frame: Frame) -> None:
        frame.strokes.draw(self._rings, point_scale=pitch(frame.camera.zoom), grow=3.5)

    def draw_lines(self, frame: Frame) -> None:
        frame.strokes.draw(self._lines, point_scale=pitch(frame.camera.zoom), grow=0.4)

    def draw_preview(self, frame: Frame, world: World) -> None:
        if self._ghost_for is not frame.palette:
            changes, moves, valid = self._preview
            self._ghost_for = frame.palette
            self._ghost.write(ghost(world, changes, moves, frame.palette, valid))
        frame.strokes.draw(self._ghost, colour=frame.palette.halo, grow=1.2)
        frame.strokes.draw(self._ghost)

    def release(self) -> None:
        for mesh in (self._glow, self._rings, self._lines, self._ghost):
            mesh.release()
