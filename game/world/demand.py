"""Where passengers come from, beyond the built-in population map."""

from typing import Literal

from game.world.references import Entity, OptionalCurveId


class DemandCurve(Entity, frozen=True):
    """Relative demand against seconds of the week in local time, or against metres."""

    name: str
    kind: Literal["time", "distance"]
    points: tuple[tuple[int, float], ...]


class Sign(Entity, frozen=True):
    """Text on the map. With a population it is a point of interest, where trips start and end."""

    text: str
    lon: int  # 1e-7 degrees
    lat: int
    colour: int = 0xFFFFFF
    population: int = 0
    curve: OptionalCurveId = 0


class PopulationBlock(Entity, frozen=True):
    """Imported people for one degree square. They replace the built-in figures there."""

    west_degrees: int
    south_degrees: int
    people: bytes  # the cells of `game.geo.population`, as little-endian uint32
