"""Finding a station from what a person typed."""

import difflib
from collections.abc import Callable

from game.core.errors import Refusal
from game.core.text import folded
from game.world.station import Station
from game.world.world import World


def code_of(station: Station) -> str:
    """A station that was built by hand has no code, so its id serves."""
    return station.code or str(station.id)


def _plain_words(text: str) -> str:
    """Without case, accents, or any difference between kinds of space, dash and apostrophe."""
    words = "".join(c if c.isalnum() else " " for c in folded(text))
    return " ".join(words.split())


_READINGS: tuple[Callable[[Station], str], ...] = (  # from the most exact to the loosest
    code_of,
    lambda station: station.name,
    lambda station: _plain_words(code_of(station)),
    lambda station: _plain_words(station.name),
)


class StationFinder:
    def __init__(self, world: World) -> None:
        self._stations = world.stations
        self._indices: dict[int, dict[str, list[Station]]] = {}

    def _index(self, rank: int) -> dict[str, list[Station]]:
        """Each is made when first needed: the loose ones cost far more than the exact."""
        if rank not in self._indices:
            index = self._indices[rank] = {}
            for _, station in sorted(self._stations.items()):
                index.setdefault(_READINGS[rank](station), []).append(station)
        return self._indices[rank]

    def find(self, key: int | str) -> Station:
        if isinstance(key, str):
            return self._named(key)
        if key not in self._stations:
            raise Refusal(f"There is no station with the id {key}.")
        return self._stations[key]

    def _named(self, text: str) -> Station:
        for rank in range(len(_READINGS)):
            key = text.strip() if rank < 2 else _plain_words(text)
            found = self._index(rank).get(key, []) if key else []
            if len(found) == 1:
                return found[0]
            if found:
                codes = ", ".join(code_of(station) for station in found[:12])
                raise Refusal(f"{len(found)} stations match '{text}'. Give one of their codes: {codes}.")
        by_name = self._index(len(_READINGS) - 1)
        near = difflib.get_close_matches(_plain_words(text[:200]), by_name, n=3)
        hint = f" Did you mean {' or '.join(by_name[key][0].name for key in near)}?" if near else ""
        raise Refusal(f"No station has the code or name '{text[:200]}'.{hint}")
