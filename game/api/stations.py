"""Finding a station from what a person typed."""

import difflib
import functools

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


class StationFinder:
    def __init__(self, world: World) -> None:
        self._stations = [world.stations[key] for key in sorted(world.stations)]

    @functools.cached_property
    def _indices(self) -> list[dict[str, list[Station]]]:
        """From the most exact reading of a text to the loosest."""
        indices: list[dict[str, list[Station]]] = [{}, {}, {}, {}]
        for station in self._stations:
            keys = code_of(station), station.name, _plain_words(code_of(station)), _plain_words(station.name)
            for index, key in zip(indices, keys, strict=True):
                index.setdefault(key, []).append(station)
        return indices

    def find(self, text: str) -> Station:
        for rank, index in enumerate(self._indices):
            key = text.strip() if rank < 2 else _plain_words(text)
            found = index.get(key, []) if key else []
            if len(found) == 1:
                return found[0]
            if found:
                codes = ", ".join(code_of(station) for station in found[:12])
                raise Refusal(f"{len(found)} stations match '{text}'. Give one of their codes: {codes}.")
        by_name = self._indices[-1]
        near = difflib.get_close_matches(_plain_words(text[:200]), by_name, n=3)
        hint = f" Did you mean {' or '.join(by_name[key][0].name for key in near)}?" if near else ""
        raise Refusal(f"No station has the code or name '{text[:200]}'.{hint}")
