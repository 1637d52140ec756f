"""Rolling stock."""

from enum import IntEnum

from game.world.references import CarTypeId, Entity, OptionalLineId, OptionalShiftId, Value


class CarType(Entity, frozen=True):
    """A kind of car. A game holds its own copy of each kind it uses, so a save needs no catalogue or mod."""

    key: str  # the same in every game, such as "metro.cab"
    name: str
    length_mm: int
    mass_kg: int  # empty
    top_speed_kmh: int
    power_kw: int = 0
    capacity: int = 0
    width_mm: int = 2_900
    acceleration: float = 1.0  # the most allowed, m/s²
    braking: float = 1.0  # net, m/s²
    emergency_braking: float = 1.5
    max_effort_n: int = 0  # 0 sets no cap
    effort_table: tuple[tuple[float, float], ...] = ()  # (km/h, N); used in place of the power
    resistance: tuple[float, float, float] | None = None  # A + Bv + Cv² in N, v in m/s; None estimates it
    rotating_mass: float = 1.06
    price_cents: int = 0
    cents_per_day: int = 0
    cents_per_km: int = 0
    tags: tuple[str, ...] = ()  # "locomotive", "control" and "push-pull" decide how a train turns
    texture: bytes = b""  # a PNG of the car from above, its front to the right


class Car(Value, frozen=True):
    type: CarTypeId
    flipped: bool = False


class FormationPart(Value, frozen=True):
    type: CarTypeId
    flipped: bool = False
    least: int = 1
    usual: int = 1
    most: int = 1


class Formation(Entity, frozen=True):
    """A kind of train that a mod offers."""

    key: str
    name: str
    parts: tuple[FormationPart, ...]


class Turning(IntEnum):
    AUTOMATIC = 0  # push-pull if the cars allow it, otherwise flip
    PUSH_PULL = 1  # the cars keep their places on the track
    NEVER = 2  # needs a loop or a triangle


class Train(Entity, frozen=True):
    """It works `shift` if it has one, or else the automatic service of `line`. With neither it is stored."""

    name: str
    cars: tuple[Car, ...]
    shift: OptionalShiftId = 0
    line: OptionalLineId = 0
    colour: int | None = None  # 0xRRGGBB; None wears the colour of the line that it is running on
    turning: Turning = Turning.AUTOMATIC
