"""Web Mercator, and distances on the Earth.

Map coordinates are metres at the equator, x east and y north. Each function takes numbers or arrays. They
use the platform's maths library, so they serve drawing and editing; the sim uses `game.core.maths`.
"""

import math
from typing import Any

import numpy as np

from game.core.units import E7_PER_DEGREE, EARTH_RADIUS_M

WORLD_WIDTH = 2 * math.pi * EARTH_RADIUS_M
LATITUDE_LIMIT = 850_511_287  # where the map becomes a square
_RADIANS_PER_E7 = math.pi / 180 / E7_PER_DEGREE


def to_map(lon: Any, lat: Any) -> tuple[Any, Any]:
    """Map coordinates of a longitude and latitude in 1e-7 degrees."""
    return (
        np.multiply(lon, _RADIANS_PER_E7 * EARTH_RADIUS_M),
        np.arcsinh(np.tan(np.multiply(lat, _RADIANS_PER_E7))) * EARTH_RADIUS_M,
    )


def from_map(x: Any, y: Any) -> tuple[Any, Any]:
    """Longitude and latitude in whole 1e-7 degrees: ints for numbers, int64 arrays for arrays."""
    lon = np.rint(nearest_turn(x, 0.0) / (_RADIANS_PER_E7 * EARTH_RADIUS_M)).astype(np.int64)
    lat = np.rint(np.arctan(np.sinh(np.divide(y, EARTH_RADIUS_M))) / _RADIANS_PER_E7).astype(np.int64)
    return (lon, lat) if lon.ndim else (int(lon), int(lat))


def nearest_turn(x: Any, near_x: Any) -> Any:
    """`x` moved by whole turns of the Earth to lie nearest `near_x`, so nothing tears at longitude 180."""
    return x - WORLD_WIDTH * np.rint((x - near_x) / WORLD_WIDTH)


def ground_scale(y: Any) -> Any:
    """True metres in one unit of the map at this `y`."""
    return 1 / np.cosh(np.divide(y, EARTH_RADIUS_M))


def distance_m(lon_a: Any, lat_a: Any, lon_b: Any, lat_b: Any) -> Any:
    """The great-circle distance between points given in 1e-7 degrees."""
    lon_a, lat_a, lon_b, lat_b = (np.multiply(e7, _RADIANS_PER_E7) for e7 in (lon_a, lat_a, lon_b, lat_b))
    across = np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
    return 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.sin((lat_b - lat_a) / 2) ** 2 + across))
