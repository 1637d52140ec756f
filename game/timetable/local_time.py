"""Local time: the clock as it reads at a place, under the game's zone mode."""

from game.geo.zones import simplified_offset_s, utc_offset_s
from game.world.rules import Rules, ZoneMode
from game.world.service import Pattern
from game.world.station import Station
from game.world.world import World


def local_offset_s(rules: Rules, lon: int, lat: int) -> int:
    """How far local time is ahead of the clock."""
    if rules.zone_mode == ZoneMode.ZERO:
        return 0
    zone_s = simplified_offset_s(lon) if rules.zone_mode == ZoneMode.SIMPLIFIED else utc_offset_s(lon, lat)
    return zone_s - rules.home_offset_s


def station_offset_s(world: World, station: Station) -> int:
    return local_offset_s(world.rules, station.lon, station.lat)


def line_offset_s(world: World, line_id: int) -> int:
    """A line's local time, which its bands and pins are in, is that of its first stop."""
    stops = (stop for pattern in world.dependants(line_id, Pattern) for stop in pattern.stops)
    return next((station_offset_s(world, world.station_at(stop)) for stop in stops), 0)
