"""Plans: track that is not built yet, track that is to go when it is, and the swap of one for the other."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from game.build.demolition import remove
from game.build.laying import isolate
from game.build.reattaching import reattach_stops
from game.build.signals import fill_in_signals
from game.build.stations import merge_stations
from game.build.ways import Way
from game.edits.draft import Draft
from game.geo.projection import distance_m
from game.world.station import Platform
from game.world.track import TrackStatus
from game.world.world import World

_SAME_STATION_M = 300  # a planned station this near one that loses all its platforms replaces it
_GOING = (TrackStatus.CONDEMNED, TrackStatus.CLOSED)


class Plan(NamedTuple):
    new: list[int]  # tracks
    old: list[int]


def plan_of(world: World, among: Collection[int] | None = None) -> Plan:
    tracks = world.tracks.values() if among is None else [world.tracks[i] for i in among if i in world.tracks]
    return Plan(
        sorted(track.id for track in tracks if track.status == TrackStatus.BLUEPRINT),
        sorted(track.id for track in tracks if track.status in _GOING),
    )


def condemn(draft: Draft, way: Way) -> None:
    """Mark track for demolition. Track that is only planned goes at once."""
    for stretch in way:
        track = draft.world.tracks[isolate(draft, stretch)]
        if track.status == TrackStatus.BLUEPRINT:
            remove(draft, [track.id])
        else:
            draft.update(track.id, status=TrackStatus.CONDEMNED)


def set_status(draft: Draft, track_ids: Sequence[int], status: TrackStatus) -> None:
    for track_id in track_ids:
        draft.update(track_id, status=status)


def discard_plan(draft: Draft, plan: Plan) -> None:
    remove(draft, plan.new)
    set_status(draft, plan.old, TrackStatus.BUILT)


def build_plan(draft: Draft, plan: Plan) -> None:
    """Build the new track and demolish the old. Stops move to new platforms of their stations."""
    world = draft.world
    set_status(draft, plan.new, TrackStatus.BUILT)
    doomed = {platform.id for track_id in plan.old for platform in world.dependants(track_id, Platform)}
    _adopt_new_stations(draft, plan, doomed)
    reattach_stops(draft, sorted(doomed), doomed)
    remove(draft, plan.old)
    joined = {other for track in plan.new for end in (0, 1) for other, _ in world.linked_ends(track, end)}
    fill_in_signals(draft, sorted(joined.difference(plan.new)), blocks=False)


def _adopt_new_stations(draft: Draft, plan: Plan, doomed: set[int]) -> None:
    world, new_tracks = draft.world, set(plan.new)
    planned = {platform.station for track_id in plan.new for platform in world.dependants(track_id, Platform)}
    planned = {
        station
        for station in planned
        if all(platform.stretches[0].track in new_tracks for platform in world.dependants(station, Platform))
    }
    for old in [world.stations[i] for i in sorted({world.platforms[i].station for i in doomed})]:
        gaps = (
            (distance_m(old.lon, old.lat, world.stations[i].lon, world.stations[i].lat), i) for i in planned
        )
        gap_m, nearest = min(gaps, default=(_SAME_STATION_M, 0))
        if gap_m < _SAME_STATION_M:
            merge_stations(draft, old.id, nearest)
            planned.remove(nearest)
