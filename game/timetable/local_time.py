"""Local time: the clock as it reads at a place, under the game's zone mode."""

from game.geo.zones import simplified_offset_s, utc_offset_s
from game.world.rules import Rules, ZoneMode


def local_offset_s(rules: Rules, lon: int, lat: int) -> int:
    """How far local time is ahead of the clock."""
    if rules.zone_mode == ZoneMode.ZERO:
        return 0
    zone_s = simplified_offset_s(lon) if rules.zone_mode == ZoneMode.SIMPLIFIED else utc_offset_s(lon, lat)
    return zone_s - rules.home_offset_s
