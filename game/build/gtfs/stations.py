"""A feed's stations, with their change times and walks. One that the game already has is shared."""

from game.build.same_stations import same_stations
from game.edits.draft import Draft
from game.formats.gtfs.feed import Feed, Transfer, listed
from game.geo.projection import distance_m
from game.timetable.problems import counted
from game.timetable.stations import SHORTEST_WALK_S, WALKING_SPEED
from game.world.station import NO_CHANGE_S, Station, Walk

_LONGEST_WALK_S = 10_800


def build_stations(draft: Draft, feed: Feed, problems: list[str]) -> list[int]:
    """The ids of the feed's stations, in its order."""
    same = same_stations(draft.world, feed.stations)
    ids = [
        same.get(index) or draft.put(Station(draft.new_id(), each.name, each.lon, each.lat, each.code)).id
        for index, each in enumerate(feed.stations)
    ]
    for index, station_id in same.items():
        if not draft.world.stations[station_id].code:
            draft.update(station_id, code=feed.stations[index].code)
    for transfer in feed.transfers:
        origin, destination = (draft.world.stations[ids[index]] for index in transfer[:2])
        if origin is not destination:
            _add_walk(draft, origin, destination, transfer)
        elif transfer.origin in same:  # the feed does not speak for the trains that are here already
            draft.update(origin.id, change_s=max(origin.change_s, transfer.seconds or 0))
        elif not transfer.possible:
            draft.update(origin.id, change_s=NO_CHANGE_S)
        elif transfer.seconds is not None:
            draft.update(origin.id, change_s=transfer.seconds)
    if names := sorted(draft.world.stations[key].name for key in same.values()):
        problems.append(
            f"Added platforms to {counted(len(names), 'station')} already in this game: {listed(names)}."
        )
    return ids


def _add_walk(draft: Draft, origin: Station, destination: Station, transfer: Transfer) -> None:
    """A walk that the game already has stays as it is."""
    walks = draft.world.dependants(origin.id, Walk)
    if any((walk.origin, walk.destination) == (origin.id, destination.id) for walk in walks):
        return
    seconds = transfer.seconds
    if seconds is None:
        metres = distance_m(origin.lon, origin.lat, destination.lon, destination.lat)
        seconds = max(SHORTEST_WALK_S, round(metres / WALKING_SPEED))
    if seconds <= _LONGEST_WALK_S:
        draft.put(Walk(draft.new_id(), origin.id, destination.id, seconds, closed=not transfer.possible))
