"""Trains: arrows on their ribbons from afar, cars from near, and the track that they hold."""

from typing import NamedTuple

import moderngl
import numpy as np

from game.core.records import Array
from game.render.camera import Camera, units_per_point
from game.render.car_pictures import CarPictures
from game.render.fleet import Routes, trains_near
from game.render.geometry import distance_to_segments, near_turn, units_per_metre
from game.render.gpu import Mesh, fixed, load_program, set_uniforms, set_view
from game.render.layer import Frame
from game.render.marks import Symbol, marks
from game.render.options import MapOptions
from game.render.palette import channels, legible, packed
from game.render.ribbons import Ribbons, pitch
from game.render.stage import Stage
from game.render.strokes import StrokePainter, between
from game.render.tile_art import NEAR_ZOOM
from game.sim.snapshot import Snapshot

_CAR = np.dtype(
    [("back", "i4", 2), ("front", "i4", 2), ("width", "f4"), ("build", "f4", 4), ("colour", "u4")]
)
_MOST_ARROWS = 1_000  # beyond this, a fixed sample of the trains stands for them all
_MOST_RESERVATIONS = 400
_PICK_POINTS = 7.0


class Sight(NamedTuple):
    """What one frame shows of the trains."""

    snapshot: Snapshot
    step_fraction: float
    options: MapOptions
    layout: Ribbons | None
    selected: Array  # ids of any kind
    focus_lines: Array  # if any, the trains of other lines fade


class TrainLayer:
    def __init__(self, ctx: moderngl.Context, strokes: StrokePainter, mark_mesh: Mesh) -> None:
        self._program = load_program(ctx, "car")
        self._cars, self._strokes, self._marks = Mesh(self._program, _CAR), strokes.mesh(), mark_mesh
        self.pictures = CarPictures(ctx)
        self.forget()

    def forget(self) -> None:
        self._drawn = np.zeros(0, np.int64), np.zeros(0, complex), np.zeros(0, complex)  # id, from, to

    def train_at(self, camera: Camera, point: complex) -> int | None:
        ids, starts, ends = self._drawn
        if not len(ids):
            return None
        distances = distance_to_segments(point, near_turn(starts, point.real), near_turn(ends, point.real))
        reach = max(_PICK_POINTS * units_per_point(camera.zoom), 2.5)
        return int(ids[distances.argmin()]) if distances.min() <= reach else None

    def draw(self, frame: Frame, stage: Stage, sight: Sight) -> None:
        camera, scene, trains = frame.camera, stage.scene, sight.snapshot.trains
        self.forget()
        which = trains_near(scene.tracks, sight.snapshot, camera.box(20))
        if not len(which):
            return
        if len(which) > _MOST_ARROWS:
            ids = trains["id"][which]
            sampled = ids * 0.618_034 % 1 < _MOST_ARROWS / len(which)
            which = which[sampled | trains["deadlocked"][which] | np.isin(ids, sight.selected)]
        routes = Routes(scene.tracks, sight.snapshot, which)
        heads_m = routes.heads_m(sight.step_fraction)
        colours = legible(routes.colours(scene), frame.palette)
        chosen = np.isin(routes.trains["id"], sight.selected)
        opacity = np.ones(len(which))
        if len(sight.focus_lines):
            opacity[~np.isin(routes.trains["line_id"], sight.focus_lines)] = 0.25
        if sight.options.reservations or (chosen.any() and camera.zoom >= NEAR_ZOOM):
            self._draw_reservations(frame, routes, heads_m, chosen | sight.options.reservations)
        near = camera.zoom >= NEAR_ZOOM
        points, direction, known = heads(routes, heads_m, None if near else sight.layout, camera.zoom)
        size = float(np.interp(camera.zoom, (5, 9, 11, 13, 15), (1.8, 2.4, 3.6, 6.0, 8.5)))
        symbols = []
        if near:
            self._draw_cars(frame, stage, sight, routes, heads_m, packed(colours, opacity), chosen)
        else:
            outline = frame.palette.train_outline
            symbols.append(
                marks(points, direction * size, Symbol.TRAIN, colours, outline, opacity=opacity)[known]
            )
            self._drawn = routes.trains["id"][known], points[known], points[known]
            if chosen.any():
                symbols.append(
                    marks(
                        points[chosen & known],
                        size + 7,
                        Symbol.RING,
                        frame.palette.accent,
                        frame.palette.halo,
                    )
                )
        stuck = routes.trains["deadlocked"] & known
        if stuck.any():
            symbols.append(marks(points[stuck], size + 9, Symbol.RING, frame.palette.danger))
            symbols.append(
                marks(points[stuck], 11j, Symbol.WARNING, frame.palette.danger, 0xFFFFFF, 1j * (size + 20))
            )
        if symbols:
            self._marks.write(np.concatenate(symbols))
            self._marks.render()

    def release(self) -> None:
        for resource in (self._cars, self._strokes, self._marks, self.pictures.texture, self._program):
            resource.release()

    def _draw_reservations(self, frame: Frame, routes: Routes, heads_m: Array, wanted: Array) -> None:
        wanted = wanted & (np.cumsum(wanted) <= _MOST_RESERVATIONS)
        lines, _ = routes.held(np.where(wanted, heads_m, np.inf))
        if frame.camera.zoom < NEAR_ZOOM:
            lines = lines.thinned(6_000 * frame.camera.metres_per_pixel)
        joins = lines.joins()
        start, end = lines.points[joins], lines.points[joins + 1]
        self._strokes.write(
            between(start, end, frame.palette.proceed, 2.4, width_units=1.7 * units_per_metre(start))
        )
        frame.strokes.draw(self._strokes, colour=frame.palette.halo, grow=1.0)
        frame.strokes.draw(self._strokes)

    def _draw_cars(
        self,
        frame: Frame,
        stage: Stage,
        sight: Sight,
        routes: Routes,
        heads_m: Array,
        colours: Array,
        chosen: Array,
    ) -> None:
        cars = routes.cars(stage.scene, heads_m)
        types = stage.scene.car_types.rows[cars.type]
        rows = np.zeros(len(types), _CAR)
        rows["back"], rows["front"] = (
            fixed(cars.back.real, cars.back.imag),
            fixed(cars.front.real, cars.front.imag),
        )
        rows["width"] = types["width_m"] * units_per_metre(cars.front)
        layers = self.pictures.layers(stage.scene.car_types, stage.worker)[cars.type]
        rows["build"] = np.column_stack([types["cab"], types["locomotive"], types["powered"], layers])
        shown = (cars.level >= sight.options.lowest_level) & (cars.level <= sight.options.highest_level)
        rows["colour"] = np.where(shown, colours[cars.train], colours[cars.train] & 0x30FFFFFF)
        lit = chosen[cars.train]
        if lit.any():
            glow = between(
                cars.back[lit], cars.front[lit], frame.palette.accent, 4.5, width_units=rows["width"][lit]
            )
            self._strokes.write(glow)
            frame.strokes.draw(self._strokes, grow=3.5)
        self._cars.write(rows[np.argsort(cars.level, kind="stable")])
        set_view(self._program, frame.camera)
        set_uniforms(self._program, pictures=0, outline=channels(frame.palette.train_outline))
        self.pictures.texture.use(0)
        self._cars.render()
        self._drawn = routes.trains["id"][cars.train[shown]], cars.back[shown], cars.front[shown]


def heads(routes: Routes, heads_m: Array, layout: Ribbons | None, zoom: float) -> tuple[Array, Array, Array]:
    """Where each train's head is drawn, which way it faces, and whether its track is known."""
    spots = routes.spots(np.arange(len(heads_m)), heads_m)
    points, direction = routes.tracks.locate(spots.row, spots.offset_mm)
    if layout:
        track_ids = routes.tracks.table.ids[spots.row]
        found, base, shift, along = layout.place(routes.trains["line_id"], track_ids, spots.offset_mm)
        points[found], direction[found] = base + shift * pitch(zoom) * units_per_point(zoom), along
    return points, direction * spots.sense, spots.known
