"""Where the seas and lakes of the built-in map are. Rivers that it draws as lines count as land."""

import functools
from typing import Any

import numpy as np

from game.core.records import Array
from game.geo.outlines import FINEST_LEVEL, outline_tile
from game.geo.projection import LATITUDE_LIMIT, to_map
from game.geo.tiles import Kind, TileKey, tile_position


def is_water(lons: Any, lats: Any) -> Array:
    """For each point in 1e-7 degrees, whether it is in the sea or a lake."""
    lons, lats = np.broadcast_arrays(lons, np.clip(lats, 1 - LATITUDE_LIMIT, LATITUDE_LIMIT - 1))
    across = 1 << FINEST_LEVEL
    xs, ys = tile_position(*to_map(lons.ravel(), lats.ravel()), FINEST_LEVEL)
    tiles = ys.astype(int) * across + np.floor(xs).astype(int) % across
    wet = np.zeros(len(tiles), bool)
    for tile in np.unique(tiles).tolist():
        here = np.flatnonzero(tiles == tile)
        key = TileKey(FINEST_LEVEL, tile % across, tile // across)
        for kind in (Kind.SEA, Kind.WATER):
            wet[here] |= _inside(key, kind, xs[here] % 1, ys[here] % 1)
    return wet.reshape(lons.shape)


def _inside(key: TileKey, kind: Kind, xs: Array, ys: Array) -> Array:
    import shapely

    if kind not in outline_tile(key).shapes:
        return np.zeros(len(xs), bool)
    rings, windings = _rings(key, kind)
    point, ring = rings.query(shapely.points(xs, ys))
    within = shapely.contains_xy(rings.geometries[ring], xs[point], ys[point])
    return np.bincount(point[within], windings[ring[within]], len(xs)) > 0


@functools.lru_cache(maxsize=16)
def _rings(key: TileKey, kind: Kind) -> tuple[Any, Array]:
    """An index of the rings, and for each 1 if it is an outline or -1 if it is a hole."""
    import shapely

    points, starts = outline_tile(key).shapes[kind]
    rings = shapely.linearrings(points, indices=np.repeat(np.arange(len(starts) - 1), np.diff(starts)))
    polygons = shapely.polygons(rings)
    shapely.prepare(polygons)
    return shapely.STRtree(polygons), np.where(shapely.is_ccw(rings), 1, -1)
