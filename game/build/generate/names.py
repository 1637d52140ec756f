"""Names for generated stations, after the real places nearest to them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from game.geo.places import nearest_place

_SPOTS = (
    "Market", "Park", "Bridge", "Gardens", "Square", "College", "Hill", "Gate", "Mill", "Hospital", "Fields",
    "Common", "Cross", "Library", "Grove", "Arena", "Wharf", "Museum", "Heights", "Works",
)  # fmt: skip


def _suffixes() -> Iterator[str]:
    yield ""
    yield from (f" {spot}" for spot in _SPOTS)
    yield from (f" {spot} {number}" for number in itertools.count(2) for spot in _SPOTS)


class Names:
    """Never gives a name twice."""

    def __init__(self) -> None:
        self._unused: dict[str, Iterator[str]] = defaultdict(_suffixes)
        self._given: set[str] = set()

    def near(self, lon: int, lat: int, kind: str = "") -> str:
        stem = nearest_place(lon, lat).name + kind
        name = next(stem + suffix for suffix in self._unused[stem] if stem + suffix not in self._given)
        self._given.add(name)
        return name
