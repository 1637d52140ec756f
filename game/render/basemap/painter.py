"""Paints one tile of the base map. Nothing here touches the GPU, so it runs on any thread."""

import math
from typing import NamedTuple

import numpy as np

from game.core.records import Array
from game.geo.outlines import outline_tile
from game.geo.tiles import Kind, TileKey, VectorTile
from game.render.basemap import raster
from game.render.basemap.style import coats, densest_colour
from game.render.basemap.tint import paint_land
from game.render.camera import TILE_POINTS
from game.render.palette import Palette


class Order(NamedTuple):
    """Everything that decides a picture."""

    key: TileKey
    span: float  # the tile's width in pixels
    scale: float  # pixels in a point
    palette: Palette
    streets: VectorTile | None = None  # covers `key`, and replaces the built-in map

    @property
    def size(self) -> int:
        """A pixel more than the tile needs, so that pictures set on whole pixels leave no gap."""
        return math.ceil(self.span) + 1

    @property
    def zoom(self) -> float:
        return self.key.zoom + math.log2(self.span / self.scale / TILE_POINTS)

    def looks_like(self, other: "Order | None") -> bool:
        """Whether the two differ only in sharpness."""
        return other is not None and other._replace(span=self.span) == self


def paint(order: Order) -> Array:
    """uint8[size, size, 4]."""
    palette, has_streets = order.palette, order.streets is not None
    urban = densest_colour(palette, order.zoom, has_streets)
    canvas = paint_land(order.key, order.span, order.size, palette.land, urban)
    cover = np.zeros((order.size, order.size + 2), np.float32)
    sources = _sources(order)
    for coat in coats(palette, order.zoom, has_streets):
        if coat.kind not in sources:
            continue
        tile = sources[coat.kind]
        points, starts = tile.shapes[coat.kind]
        view = _view(tile.key, order)
        if coat.width:
            raster.cover_lines(cover, points, starts, view, coat.width * order.scale, coat.dash * order.scale)
        else:
            raster.cover_areas(cover, points, starts, view)
        raster.blend(canvas, cover, coat.colour, float(coat.opacity))
    return canvas


def _sources(order: Order) -> dict[Kind, VectorTile]:
    if order.streets is None:
        outlines = outline_tile(order.key)
        return dict.fromkeys(outlines.shapes, outlines)
    sources = dict.fromkeys(order.streets.shapes, order.streets)
    return sources if order.streets.knows_sea else sources | {Kind.SEA: outline_tile(order.key)}


def _view(source: TileKey, order: Order) -> raster.View:
    across = 1 << order.key.zoom - source.zoom
    return across * order.span, order.key.x % across * order.span, order.key.y % across * order.span
