"""Questions about a world that many packages ask."""

from collections.abc import Iterable

from game.world.service import Stop
from game.world.track import TrackStatus
from game.world.world import Kind, World


def users_of(world: World, entity_ids: Iterable[int], kind: type[Kind]) -> list[Kind]:
    """The entities of one kind that refer to any of these, each once, by id."""
    users = {user.id: user for entity_id in entity_ids for user in world.dependants(entity_id, kind)}
    return [users[key] for key in sorted(users)]


def station_of(world: World, stop: Stop) -> int:
    return world.platforms[stop.berth.platform].station


def built_track_mm(world: World) -> int:
    return sum(track.length_mm for track in world.tracks.values() if track.status != TrackStatus.BLUEPRINT)
