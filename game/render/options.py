"""What the player has chosen to see."""

from dataclasses import dataclass

from game.world.track import HIGHEST_LEVEL, LOWEST_LEVEL


@dataclass
class MapOptions:
    dark: bool = True
    lowest_level: int = LOWEST_LEVEL  # track outside these levels is drawn faintly
    highest_level: int = HIGHEST_LEVEL
    basemap: bool = True
    lines: bool = True
    trains: bool = True
    labels: bool = True
    crowds: bool = True
    signs: bool = True
    reservations: bool = False
    building: bool = False  # a tool is in hand, so platforms and signals show from further away
