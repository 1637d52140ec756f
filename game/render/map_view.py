"""The whole map: every layer in order, and what can be picked from it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import moderngl

from game.render.camera import Box, Camera
from game.render.layer import Frame, Layer
from game.render.options import MapOptions
from game.render.palette import DARK, LIGHT, Palette, channels
from game.render.strokes import StrokePainter
from game.sim.snapshot import Snapshot
from game.world.world import Change, World


class MapView:
    def __init__(self, ctx: moderngl.Context, basemap: Layer | None = None) -> None:
        self.ctx = ctx
        self.options = MapOptions()
        self.basemap = basemap
        self.overlays: list[Layer] = []
        self._strokes = StrokePainter(ctx)

    @property
    def palette(self) -> Palette:
        return DARK if self.options.dark else LIGHT

    @property
    def busy(self) -> bool:
        return bool(self.basemap and self.basemap.busy)

    def set_world(self, world: World) -> None: ...

    def apply(self, changes: Sequence[Change]) -> None: ...

    def ask_line_paths(self, ask: Callable[[Any, Any], None]) -> None: ...

    def highlight(self, selected: Iterable[int], hovered: Iterable[int] = ()) -> None: ...

    def preview(self, changes: Sequence[Change], valid: bool = True) -> None: ...

    def train_at(self, pixel_x: float, pixel_y: float) -> int | None:
        return None

    def station_at(self, pixel_x: float, pixel_y: float) -> int | None:
        return None

    def line_at(self, pixel_x: float, pixel_y: float) -> int | None:
        return None

    def train_position(
        self, train_id: int, snapshot: Snapshot, step_fraction: float
    ) -> tuple[float, float] | None:
        return None

    def box_of(self, ids: Iterable[int] | None = None) -> Box | None:
        return None

    def draw(self, camera: Camera, snapshot: Snapshot | None, step_fraction: float = 1.0) -> None:
        self.ctx.viewport = (0, 0, camera.width, camera.height)
        self.ctx.clear(*channels(self.palette.water))
        self.ctx.enable_only(moderngl.BLEND)
        self._strokes.look_through(camera)
        if self.basemap:
            self.basemap.draw(Frame(camera, self.palette, self._strokes))

    def release(self) -> None: ...
