"""Which parts of a timetable an edit can have changed."""

from collections.abc import Iterable

from game.timetable.stations import station_row
from game.world.rules import Rules
from game.world.service import Line, Pattern, Shift, Timing
from game.world.station import Platform, Station, Walk
from game.world.stock import CarType, Train
from game.world.track import Signal, Track
from game.world.world import AnyEntity, Change, World


class Touched:
    """Ids to look at again. Some may no longer be in the world, which already holds the changes."""

    def __init__(self, world: World, changes: Iterable[Change]) -> None:
        self._world = world
        self.stations = False
        self.car_types = False
        self.platforms: set[int] = set()  # whose berths may have moved
        self.timings: set[int] = set()
        self.trains: set[int] = set()
        self.lines: set[int] = set()  # whose automatic service may differ
        for change in changes:
            for entity in (change.before, change.after):
                if entity is not None:
                    self._note(entity, change)

    def note_moved_platform(self, platform_id: int) -> None:
        for pattern in self._world.dependants(platform_id, Pattern):
            self._note_pattern(pattern)
        self.timings.update(timing.id for timing in self._world.dependants(platform_id, Timing))
        if platform := self._world.platforms.get(platform_id):
            self._note_depot(platform.station)

    def _note(self, entity: AnyEntity, change: Change) -> None:
        world = self._world
        match entity:
            case Track():
                self.platforms.update(platform.id for platform in world.dependants(entity.id, Platform))
            case Signal():
                self.platforms.update(p.id for p in world.dependants(entity.position.track, Platform))
            case Platform():
                self.platforms.add(entity.id)
                if _differ(change, "station"):
                    self.note_moved_platform(entity.id)
                    self._note_depot(entity.station)
            case Station():
                before, after = (station_row(e) if isinstance(e, Station) else None for e in _sides(change))
                self.stations |= before != after
                if _differ(change, "name"):  # problems name it
                    platforms = world.dependants(entity.id, Platform)
                    self.lines.update(p.line for at in platforms for p in world.dependants(at.id, Pattern))
                    self._note_depot(entity.id)
            case Walk():
                self.stations = True
            case Rules():
                self.stations |= _differ(change, "walk_link_m")
            case CarType():
                self.car_types |= change.before is not None
            case Line():
                self._note_line(entity, change)
            case Pattern():
                self._note_pattern(entity)
            case Timing():
                self.timings.add(entity.id)
            case Shift():
                self.trains.update(train.id for train in world.dependants(entity.id, Train))
            case Train() if _differ(change, "cars", "shift", "line", "turning"):
                self.trains.update(
                    (entity.id, *(train.id for train in world.dependants(entity.shift, Train)))
                )
                self.lines.add(entity.line)

    def _note_line(self, line: Line, change: Change) -> None:
        self.lines.update((line.id, line.interleaved_with))
        self.lines.update(other.id for other in self._world.dependants(line.id, Line))
        if _differ(change, "depot"):
            self._note_depot(line.depot)
        if _differ(change, "technical", "suspended", "service_speed_kmh"):
            for pattern in self._world.dependants(line.id, Pattern):
                self._note_pattern(pattern)

    def _note_pattern(self, pattern: Pattern) -> None:
        self.lines.add(pattern.line)
        self.timings.update(timing.id for timing in self._world.dependants(pattern.id, Timing))

    def _note_depot(self, station_id: int) -> None:
        self.lines.update(line.id for line in self._world.dependants(station_id, Line))


def _sides(change: Change) -> tuple[AnyEntity | None, AnyEntity | None]:
    return change.before, change.after


def _differ(change: Change, *fields: str) -> bool:
    return any(getattr(change.before, name, None) != getattr(change.after, name, None) for name in fields)
