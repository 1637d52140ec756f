"""Refuses a new stop that no train could reach."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from game.core.errors import Refusal
from game.rail.consist import STANDARD_CONSIST, Consist, consist_of
from game.rail.legs import LegTimer
from game.timetable.berths import BerthTargets
from game.timetable.legs import reference_stock
from game.timetable.problems import station_name
from game.world.service import Pattern, Stop, Timing
from game.world.world import Change, World


def check_routes(world: World, timer: LegTimer, changes: Iterable[Change]) -> None:
    """The world and the network already hold the changes. Nothing is cached, as they may be undone."""
    berths = BerthTargets(world)
    checked = set()
    for change in changes:
        if not isinstance(pattern := change.after, Pattern):
            continue
        consist = _consist(world, pattern)
        for origin, stop in _new_hops(world, change.before, pattern):
            start, targets = berths.of(origin.berth), berths.toward(stop)
            if start and targets and (key := (consist, start, *targets)) not in checked:
                checked.add(key)
                if not (leg := timer.time(consist, start, targets)).found:
                    raise _refusal(world, origin, stop, leg.too_long)


def _consist(world: World, pattern: Pattern) -> Consist:
    stock = reference_stock(world, world.lines[pattern.line])
    return consist_of(world, *stock) if stock else STANDARD_CONSIST


def _new_hops(world: World, before: object, pattern: Pattern) -> Iterator[tuple[Stop, Stop]]:
    """Taking a stop away is never refused, nor is a pattern whose timings all choose their own platforms."""
    old_stops = before.stops if isinstance(before, Pattern) else ()
    timings = world.dependants(pattern.id, Timing)
    if len(pattern.stops) < len(old_stops) or (timings and all(timing.berths for timing in timings)):
        return
    # Waypoints are counted, not compared: splitting a track moves them, and that is no new request.
    old = {(origin.berth, stop.berth, len(stop.via)) for origin, stop in pairwise(old_stops)}
    for origin, stop in pairwise(pattern.stops):
        if (origin.berth, stop.berth, len(stop.via)) not in old:
            yield origin, stop


def _refusal(world: World, origin: Stop, stop: Stop, too_long: bool) -> Refusal:
    start, end = station_name(world, origin), station_name(world, stop)
    station = world.stations[world.platforms[(origin if too_long else stop).berth.platform].station]
    if too_long:
        return Refusal(f"The line's train is too long for the track at {start}.", (station.lon, station.lat))
    waypoints = " through its waypoints" if stop.via else ""
    return Refusal(
        f"There is no route from {start} to {end}{waypoints}. Check that the track joins up, that one-way "
        "track points the right way, and that the train has somewhere to turn.",
        (station.lon, station.lat),
    )
