"""Where trains are sent for each stop, remembered until the platform changes."""

from game.rail.targets import Target, berth_target, waypoint_target
from game.world.service import Berth, Stop
from game.world.track import TrackStatus
from game.world.world import World


class BerthTargets:
    def __init__(self, world: World) -> None:
        self._world = world
        self._known: dict[int, dict[Berth, Target | None]] = {}

    def of(self, berth: Berth) -> Target | None:
        """None if the platform is only a blueprint."""
        known = self._known.setdefault(berth.platform, {})
        if berth not in known:
            known[berth] = self._find(berth)
        return known[berth]

    def toward(self, stop: Stop) -> list[Target]:
        """The waypoints and then the berth; nothing if the platform is not built."""
        berth = self.of(stop.berth)
        return [*map(waypoint_target, stop.via), berth] if berth else []

    def refresh(self, platform_id: int) -> bool:
        """Look again at a platform, and say whether any of its berths has moved."""
        known = self._known.pop(platform_id, {})
        if platform_id not in self._world.platforms:
            return bool(known)
        return [self.of(berth) for berth in known] != list(known.values())

    def _find(self, berth: Berth) -> Target | None:
        stretches = self._world.platforms[berth.platform].stretches
        if any(self._world.tracks[part.track].status == TrackStatus.BLUEPRINT for part in stretches):
            return None
        return berth_target(self._world, berth)
