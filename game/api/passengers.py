"""Demand curves, points of interest and door-to-door journeys, from a script. See docs/passengers.md."""

from pathlib import Path

from msgspec.structs import replace

from game.api.game import FilePath, Game, Time, week_seconds
from game.build import demand
from game.core.errors import Refusal
from game.core.units import E7_PER_DEGREE
from game.formats.curves import ReadCurve, read_curve, write_curve
from game.formats.pois import read_pois
from game.pax.curves import Kind
from game.pax.doorsteps import DoorPlanner, Trip
from game.sim.passengers import views


def import_curve(game: Game, path: FilePath, name: str | None = None, *, use: bool = False) -> ReadCurve:
    """Add a curve, or replace the one of its name. `use` puts it in force everywhere."""
    curve, notes = read_curve(Path(path))
    with game.edit("Import a demand curve") as draft:
        curve = demand.put_curve(draft, replace(curve, name=(name or "").strip() or curve.name))
        if use:
            demand.use_everywhere(draft, curve)
    return ReadCurve(demand.find_curve(game.world, curve.name, curve.kind), notes)


def export_curve(game: Game, path: FilePath, name: str | None = None, kind: Kind | None = None) -> int:
    """With no name, the curve in force. Returns the number of rows."""
    return write_curve(Path(path), demand.find_curve(game.world, name, kind))


def import_pois(game: Game, path: FilePath) -> demand.AddedPois:
    """From a table, a mod.txt with POI layers, or a mod's folder."""
    pois = read_pois(Path(path))
    with game.edit("Import points of interest") as draft:
        return demand.add_pois(draft, pois)


def trip(game: Game, origin: tuple[float, float], destination: tuple[float, float], at: Time) -> Trip:
    """The best journey between two points, each a longitude and a latitude in degrees."""
    if not all(abs(lon) <= 180 and abs(lat) <= 90 for lon, lat in (origin, destination)):
        raise Refusal("A point is a longitude from -180 to 180, and then a latitude from -90 to 90.")
    start, end = (
        (round(lon * E7_PER_DEGREE), round(lat * E7_PER_DEGREE)) for lon, lat in (origin, destination)
    )
    return DoorPlanner(game.simulation.schedule).trip(start, end, week_seconds(at))


def destination_cache(game: Game, station: int | str) -> list[views.CacheEntry]:
    simulation, station_id = game.simulation, game.station(station).id
    return views.cache_entries(simulation.passengers, simulation.fleet.cabins, game.clock, station_id)
