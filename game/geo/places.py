"""Towns and cities by name and by position."""

import functools
import re
import unicodedata
from typing import NamedTuple

import msgspec
import numpy as np

from game.core.records import Array
from game.core.text import folded
from game.core.units import E7_PER_DEGREE, EARTH_RADIUS_M
from game.geo.pack import earth_pack
from game.geo.projection import distance_m

E7_PER_STORED_UNIT = 10_000  # positions are kept to a thousandth of a degree
COLUMNS = {"lat_step": "<i4", "lon": "<i4", "population": "<i4", "country": "u1", "zoom": "u1", "depth": "u1"}
NAMES_KEY, COUNTRIES_KEY = 100, 101
OTHER_NAMES_KEY = 102  # a line for each large place: its index, and each folded name after a tab
_LONGEST_NAME_BYTES = 32
_SHORTEST_OTHER_BYTES = 4  # that are looked for among other names
_PEOPLE_PER_KM2 = 3_000  # of a usual city

# Letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "-": " "}


class Place(NamedTuple):
    name: str
    country: str
    lon: int  # 1e-7 degrees
    lat: int
    population: int


class Gazetteer:
    """Every place, in columns, from south to north."""

    def __init__(self) -> None:
        pack = earth_pack("places")
        stored = {name: _column(pack.get(key), kind) for key, (name, kind) in enumerate(COLUMNS.items())}
        self.lats = np.cumsum(stored["lat_step"], dtype=np.int64) * E7_PER_STORED_UNIT
        self.lons = stored["lon"].astype(np.int64) * E7_PER_STORED_UNIT
        self.populations = stored["population"]
        self.first_zooms = stored["zoom"]  # the web-map zoom from which a name has room on the map
        self.is_district = stored["depth"] > 0  # lies within a much larger place
        self.countries = msgspec.json.decode(pack.get(COUNTRIES_KEY), type=list[Place])
        self._country_of = stored["country"]
        self._names = pack.get(NAMES_KEY)
        self._name_starts = _line_starts(self._names)

    def name(self, index: int) -> str:
        return self._names[self._name_starts[index] : self._name_starts[index + 1] - 1].decode()

    def name_bytes(self, band: slice) -> Array:
        return np.diff(self._name_starts[band.start : band.stop + 1]) - 1

    def place(self, index: int) -> Place:
        country = self.countries[self._country_of[index]].name
        lon, lat, people = self.lons[index], self.lats[index], self.populations[index]
        return Place(self.name(index), country, int(lon), int(lat), int(people))

    def between(self, south: float, north: float) -> slice:
        return slice(*self.lats.searchsorted([int(south), int(north) + 1]))

    def named(self, text: str, country: str) -> Array:
        """The places with a word, or a name in another language, that starts with `text`, best first."""
        own, other = self._own_names(_fold(text)), self._other_names(folded(text))
        found, weights = map(np.concatenate, zip(own, other, strict=True))
        found = found[np.argsort(-(self.populations[found] + 1.0) * weights, kind="stable")]
        country = _fold(country)
        wanted = np.array([_fold(each.name).startswith(country) for each in self.countries])
        return found[wanted[self._country_of[found]]]

    def _own_names(self, words: str) -> tuple[Array, Array]:
        """Places, and how well each matches."""
        names, starts = self._folded
        words = " ".join(words.split())
        hits = _offsets_of(words.encode(), names) if words else np.zeros(0, np.int64)
        hits = hits[np.isin(np.frombuffer(names, np.uint8)[hits - 1], list(b"\n ('/"))]
        found = starts.searchsorted(hits, "right") - 1
        at_start = hits == starts[found]
        whole = at_start & (starts[found + 1] - 1 == hits + len(words))
        return found, np.where(whole, 100, np.where(at_start, 5, 1))

    def _other_names(self, start: str) -> tuple[Array, Array]:
        """They count for less, since many are old, rare, or another place's own."""
        names, wanted = self._others, f"\t{start}".encode()
        hits = _offsets_of(wanted, names).tolist() if len(wanted) > _SHORTEST_OTHER_BYTES else []
        lines = (names.rfind(b"\n", 0, hit) + 1 for hit in hits)
        found = np.array([int(names[at : names.index(b"\t", at)]) for at in lines], np.int64)
        return found, np.array([3 if names[hit + len(wanted)] in b"\t\n" else 0.1 for hit in hits])

    @functools.cached_property
    def _others(self) -> bytes:
        return earth_pack("places").get(OTHER_NAMES_KEY)

    @functools.cached_property
    def _folded(self) -> tuple[bytes, Array]:
        names = _fold(self._names.decode()).encode()
        return names, _line_starts(names)


@functools.cache
def gazetteer() -> Gazetteer:
    return Gazetteer()


def nearest_place(lon: int, lat: int) -> Place:
    """Of those with a name short enough to call something after."""
    places = gazetteer()
    reach = E7_PER_DEGREE / 20
    while True:
        band = places.between(lat - reach, lat + reach)
        metres = distance_m(lon, lat, places.lons[band], places.lats[band])
        metres[places.name_bytes(band) > _LONGEST_NAME_BYTES] = np.inf
        if len(metres) and metres.min() <= np.radians(reach / E7_PER_DEGREE) * EARTH_RADIUS_M:
            return places.place(band.start + int(metres.argmin()))
        reach *= 4


def built_up_radius_m(population: Array | int) -> Array:
    """A guess at a town's size, from its people alone."""
    return 1_000 * np.sqrt(population / _PEOPLE_PER_KM2 / np.pi)


def city_around(lon: int, lat: int) -> Place | None:
    """The largest place that has this point in the inner third of its radius."""
    places = gazetteer()
    band = places.between(lat - E7_PER_DEGREE / 5, lat + E7_PER_DEGREE / 5)
    people = places.populations[band]
    inner = 3 * distance_m(lon, lat, places.lons[band], places.lats[band]) <= built_up_radius_m(people)
    return places.place(band.start + int((people * inner).argmax())) if inner.any() else None


def search_places(text: str, limit: int = 10) -> list[Place]:
    """Places by the start of a name, large ones first, whatever the case or accents: "paris, united"."""
    words, _, country = (" ".join(part.split()) for part in text.partition(","))
    if not words:
        return []
    places = gazetteer()
    found = dict.fromkeys(places.named(words, country)[: 50 * limit].tolist())
    return [places.place(index) for index in list(found)[:limit]]


def _fold(text: str) -> str:
    text = text.casefold()
    for letter, plain in _PLAIN_LETTERS.items():
        text = text.replace(letter, plain)
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def _offsets_of(wanted: bytes, text: bytes) -> Array:
    return np.array([hit.start() for hit in re.finditer(re.escape(wanted), text)], np.int64)


def _line_starts(lines: bytes) -> Array:
    return np.append(0, np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1)


def _column(planes: bytes, kind: str) -> Array:
    """Columns are stored with all first bytes together, then all second bytes, which compresses better."""
    return np.frombuffer(planes, np.uint8).reshape(np.dtype(kind).itemsize, -1).T.copy().view(kind).ravel()
