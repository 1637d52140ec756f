"""Draws the labels of every layer, with halos, so that no two overlap."""

import functools
import math
from collections.abc import Callable, Hashable, Sequence

import moderngl
import numpy as np

from game.core.records import Array
from game.render.camera import Camera, units_per_point
from game.render.glyphs import GlyphAtlas
from game.render.gpu import Mesh, fixed, load_program, set_uniforms, set_view
from game.render.layer import Frame, Labels
from game.render.palette import channels, ink_on, packed
from game.render.placing import Wishes, overlapped, place
from game.render.strokes import STROKE, between

_GLYPH = np.dtype(
    [("anchor", "i4", 2), ("offset", "f4", 2), ("axis", "f4", 2), ("cell", "f4", 4), ("colour", "u4")]
)
_WISH = np.dtype(
    [(name, "f8") for name in ("priority", "gap", "padding", "angle", "bend", "width", "crossings")]
    + [("point", "c16"), ("size", "c16"), ("colour", "i8"), ("group", "i8"), ("badge", "?"), ("text", "O")]
)

_ZOOM_STEPS = 3  # labels are placed afresh this many times in a zoom level,
_PAN_POINTS = 160  # and whenever the view has moved this far
_MOST_IN_GROUP = 260
_SAME_PLACE_M = 220
_LONGEST_TEXT = 48
_LINE_HEIGHT = 1.2
_BADGE_MARGIN = 3.5  # points

Source = Callable[[Frame], tuple[list[Labels], tuple[Array, Array]]]  # labels, and segments to keep off


class LabelPainter:
    def __init__(self, ctx: moderngl.Context) -> None:
        self._program = load_program(ctx, "text")
        self._atlas = GlyphAtlas(ctx)
        self._mesh = Mesh(self._program, _GLYPH)
        self._plate_mesh: Mesh | None = None
        self._placed_for: Hashable = None
        self._checked_zoom = math.nan
        self._haloed = 0
        self._shown = np.zeros(0, _WISH)
        self._offsets = np.zeros(0, complex)
        self._hidden = np.zeros(0, bool)
        self._glyphs, self._glyph_label = np.zeros(0, _GLYPH), np.zeros(0, np.int64)

    def boxes(self, camera: Camera) -> list[tuple[str, complex, complex]]:
        """The text, middle and size of each label that was last drawn, in pixels."""
        shown, middles = self._shown[~self._hidden], self._middles(camera)[~self._hidden]
        return list(zip(shown["text"], middles, shown["size"], strict=True))

    def draw(self, frame: Frame, source: Source, revision: Hashable) -> None:
        camera = frame.camera
        wide = _placing_camera(camera)
        key = (wide.x, wide.y, wide.zoom, wide.width, wide.height, wide.scale, frame.palette.dark, revision)
        if key != self._placed_for:
            self._placed_for, self._checked_zoom = key, math.nan
            self._place(wide, *source(frame._replace(camera=wide)))
        self._plate_mesh = self._plate_mesh or frame.strokes.mesh()
        if camera.zoom != self._checked_zoom:
            # Anchors drift as the zoom changes, so the lesser of two labels that meet gives way.
            self._checked_zoom = camera.zoom
            self._hidden = overlapped(self._middles(camera), self._shown["size"])
            self._mesh.write(self._glyphs[~self._hidden[self._glyph_label]])
            self._haloed = int(np.count_nonzero(~(self._hidden | self._shown["badge"])[self._glyph_label]))
            self._plate_mesh.write(self._plates(camera.scale))
        set_view(self._program, camera)
        self._atlas.texture.use(0)
        set_uniforms(self._program, atlas=0, halo=channels(frame.palette.halo, 0.88))
        self._mesh.render(self._haloed)
        frame.strokes.draw(self._plate_mesh, colour=frame.palette.halo, grow=1.2)
        frame.strokes.draw(self._plate_mesh)
        set_uniforms(self._program, halo=(0.0, 0.0, 0.0, 0.0))
        self._mesh.render()

    def release(self) -> None:
        for resource in (self._mesh, self._plate_mesh, self._atlas.texture, self._program):
            if resource is not None:
                resource.release()

    def _middles(self, camera: Camera) -> Array:
        return _pixels(camera, self._shown["point"]) + self._offsets

    def _place(self, camera: Camera, groups: list[Labels], ink: tuple[Array, Array]) -> None:
        self._atlas.make_room()
        wishes = np.concatenate(
            [np.zeros(0, _WISH), *(self._wishes(camera, *each) for each in enumerate(groups))]
        )
        wishes = wishes[np.argsort(-wishes["priority"], kind="stable")]
        anchors, texts = _pixels(camera, wishes["point"]), wishes["text"].tolist()
        shown, self._offsets = place(
            Wishes(
                anchors,
                wishes["size"],
                wishes["gap"],
                wishes["padding"],
                wishes["crossings"],
                texts,
                wishes["badge"],
            ),
            (_pixels(camera, ink[0]), _pixels(camera, ink[1])),
            (camera.width, camera.height),
            camera.scale,
            min(max(_SAME_PLACE_M / camera.metres_per_pixel, 40 * camera.scale), 300 * camera.scale),
        )
        self._shown = wishes[shown]
        self._set_glyphs(groups, camera.scale)

    def _wishes(self, camera: Camera, group: int, labels: Labels) -> Array:
        points = np.asarray(labels.x) + 1j * np.asarray(labels.y)
        chosen = _thinned(camera, points, np.asarray(labels.priority))
        wishes = np.zeros(len(chosen), _WISH)
        wishes["point"], wishes["group"], wishes["badge"] = points[chosen], group, labels.badge
        angle = 0.0 if labels.angle is None else labels.angle
        for name, value in (
            ("priority", labels.priority),
            ("gap", labels.gap),
            ("colour", labels.colour),
            ("angle", angle),
            ("bend", labels.bend * units_per_point(camera.zoom) / camera.scale),
            ("crossings", labels.crossings),
        ):
            wishes[name] = np.broadcast_to(value, len(points))[chosen]
        wishes["gap"] *= camera.scale
        wishes["padding"] = labels.padding * camera.scale
        wishes["text"] = texts = [_one_line(labels.texts[index]) for index in chosen.tolist()]
        wishes["width"] = width = self._atlas.widths(texts, labels.style, camera.scale)
        height = labels.style.size * _LINE_HEIGHT * camera.scale
        if labels.badge:
            height += _BADGE_MARGIN * camera.scale
            width = np.maximum(width + 2 * _BADGE_MARGIN * camera.scale, height)
        height += np.abs(wishes["bend"]) * width**2 / 8
        across, up = np.abs(np.cos(wishes["angle"])), np.abs(np.sin(wishes["angle"]))
        wishes["size"] = width * across + height * up + 1j * (width * up + height * across)
        return wishes[wishes["width"] > 0]

    def _set_glyphs(self, groups: Sequence[Labels], scale: float) -> None:
        """Glyphs on badges come last, since they get no halo."""
        glyphs, owners = [np.zeros(0, _GLYPH)], [np.zeros(0, np.int64)]
        for group in sorted(set(self._shown["group"].tolist()), key=lambda group: groups[group].badge):
            members = np.flatnonzero(self._shown["group"] == group)
            setting = self._atlas.set(self._shown["text"][members].tolist(), groups[group].style, scale)
            owner = members[setting.text]
            point, angle, colour, width = (
                self._shown[name][owner] for name in ("point", "angle", "colour", "width")
            )
            rows = np.zeros(len(owner), _GLYPH)
            rows["anchor"], rows["cell"] = fixed(point.real, point.imag), setting.cell
            corner = self._offsets[owner] - width / 2
            rows["offset"] = setting.offset + np.rint(np.column_stack([corner.real, corner.imag]))
            angle = angle + _bend(rows, self._shown["bend"][owner])
            rows["axis"] = np.column_stack([np.cos(angle), np.sin(angle)])
            rows["colour"] = packed(ink_on(colour) if groups[group].badge else colour)
            glyphs.append(rows)
            owners.append(owner)
        self._glyphs, self._glyph_label = np.concatenate(glyphs), np.concatenate(owners)

    def _plates(self, scale: float) -> Array:
        which = self._shown["badge"] & ~self._hidden
        if not which.any():
            return np.zeros(0, STROKE)
        badges, middle = self._shown[which], self._offsets[which].conjugate() / scale
        height, reach = badges["size"].imag / scale, (badges["size"].real - badges["size"].imag) / 2 / scale
        return between(
            badges["point"], badges["point"], badges["colour"], height, (middle - reach, middle + reach)
        )


def _bend(glyphs: Array, bend: Array) -> Array:
    """Move glyphs from a straight line to an arc. Returns how far each must turn."""
    along = glyphs["offset"][:, 0] + glyphs["cell"][:, 2] / 2
    turn = bend * along
    glyphs["offset"][:, 0] += along * (np.sinc(turn / np.pi) - 1)
    glyphs["offset"][:, 1] += along * np.sin(turn / 2) * np.sinc(turn / math.tau)
    return np.asarray(turn)


def _placing_camera(camera: Camera) -> Camera:
    """A wider view that holds this one, and stays the same while this one moves a little."""
    wide = Camera()
    wide.zoom, wide.scale = math.floor(camera.zoom * _ZOOM_STEPS + 1e-9) / _ZOOM_STEPS, camera.scale
    step = _PAN_POINTS * units_per_point(wide.zoom)
    wide.x, wide.y = round(camera.x / step) * step, round(camera.y / step) * step
    wide.width, wide.height = (
        side + round(1.5 * _PAN_POINTS * camera.scale) for side in (camera.width, camera.height)
    )
    return wide


def _pixels(camera: Camera, points: Array) -> Array:
    x, y = camera.to_screen(points.real, points.imag)
    return x + 1j * y


def _thinned(camera: Camera, points: Array, priority: Array) -> Array:
    """The best of the labels in view: one for each small patch of the map, and not too many in all."""
    seen = np.flatnonzero(camera.box().holds(points.real, points.imag))
    seen = seen[np.argsort(-priority[seen], kind="stable")]
    if len(seen) > _MOST_IN_GROUP:
        patches = points[seen] / (56 * units_per_point(camera.zoom))
        keys = (
            np.floor(patches.real).astype(np.int64) << 32
            | np.floor(2 * patches.imag).astype(np.int64) & 0xFFFFFFFF
        )
        seen = seen[np.sort(np.unique(keys, return_index=True)[1])]
    return seen[:_MOST_IN_GROUP]


@functools.lru_cache(maxsize=8_192)
def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
