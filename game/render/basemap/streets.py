"""The street tiles that the view needs, loaded in the background and kept for a while."""

import time
from collections.abc import Iterable

from game.core.errors import Refusal
from game.formats.streets.source import StreetSource
from game.geo.tiles import TileKey, VectorTile
from game.render.basemap.worker import Worker

FIRST_TILE_ZOOM = 8  # farther out, the built-in map is calmer
KEPT_TILES = 96  # beyond those on screen
RETRY_AFTER_S = 25
THREADS = 3


class StreetTiles:
    def __init__(self, source: StreetSource) -> None:
        self.source = source
        self.trouble = ""  # why a tile on screen could not be had
        self._tiles: dict[TileKey, VectorTile | None] = {}  # least recently wanted first
        self._failures: dict[TileKey, tuple[float, str]] = {}  # when to try again, and what went wrong
        self._loader: Worker[TileKey, VectorTile | Refusal | None] = Worker("streets", self._load, THREADS)

    def key_for(self, key: TileKey) -> TileKey | None:
        return key.ancestor(self.source.max_zoom) if key.zoom >= FIRST_TILE_ZOOM else None

    def is_settled(self, key: TileKey | None) -> bool:
        return key is None or key in self._tiles

    def get(self, key: TileKey | None) -> VectorTile | None:
        return self._tiles.get(key) if key else None

    def want(self, keys: Iterable[TileKey | None]) -> None:
        """Once a frame: take in what has loaded, and ask for what these still lack."""
        now, wanted = time.monotonic(), dict.fromkeys(key for key in keys if key)
        while loaded := self._loader.take():
            key, tile = loaded
            self._failures.pop(key, None)
            if isinstance(tile, Refusal):
                self._failures[key], tile = (now + RETRY_AFTER_S, str(tile)), None
            self._tiles[key] = tile
        for key in wanted.keys() & self._tiles.keys():
            self._tiles[key] = self._tiles.pop(key)
        for key in list(self._tiles)[: -KEPT_TILES - len(wanted)]:
            del self._tiles[key]
            self._failures.pop(key, None)
        failures = {key: self._failures[key] for key in wanted if key in self._failures}
        self.trouble = next((reason for _, reason in failures.values()), "")
        again = [key for key, (retry_at, _) in failures.items() if retry_at <= now]
        self._loader.want([key for key in wanted if key not in self._tiles] + again)

    def close(self) -> None:
        self._loader.close()

    def _load(self, key: TileKey) -> VectorTile | Refusal | None:
        try:
            return self.source.tile(key)
        except Refusal as refusal:
            return refusal
