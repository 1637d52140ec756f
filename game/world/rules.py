"""Settings that change what happens, and so belong to the game and change by command."""

from enum import IntEnum

from game.world.references import Entity, OptionalCurveId

RULES_ID = 1


class Picking(IntEnum):
    BEST_PATH = 0
    WALKING_TIME = 1
    RANDOM = 2


class ZoneMode(IntEnum):
    ZERO = 0
    SIMPLIFIED = 1
    APPROXIMATE = 2


class Rules(Entity, frozen=True):
    name: str = "My railway"
    seed: int = 0
    demand_factor: float = 1.0
    bias: float = 0.0  # 0 routes exactly
    picking: Picking = Picking.BEST_PATH
    time_curve: OptionalCurveId = 0
    distance_curve: OptionalCurveId = 0
    walk_link_m: int = 400  # stations this near have a walk between them
    zone_mode: ZoneMode = ZoneMode.APPROXIMATE
    home_offset_s: int = 0  # the clock's offset from UTC
    left_hand_running: bool = False
    sandbox: bool = False  # money is unlimited
    rejoin_after_s: int = 1_800  # a train this late for a run drops it
