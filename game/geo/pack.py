"""A file of separately compressed pieces, so that the game reads only the part of the Earth in use.

Layout, in little-endian uint32: the count, the sorted keys, the offset of each piece and of the end. Then
the pieces, each a Zstandard frame.
"""

import functools
import mmap
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import zstandard

from game.core.paths import bundled


class Pack:
    """Safe to read from any thread."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        count = int.from_bytes(self._bytes[:4], "little")
        self.keys = np.frombuffer(self._bytes, "<u4", count, 4)
        self._offsets = np.frombuffer(self._bytes, "<u4", count + 1, 4 + 4 * count)

    def get(self, key: int) -> bytes:
        """The piece with this key, or no bytes if there is none."""
        index = int(self.keys.searchsorted(np.uint32(key)))
        if index == len(self.keys) or self.keys[index] != key:
            return b""
        return zstandard.decompress(self._bytes[self._offsets[index] : self._offsets[index + 1]])


def earth_path(name: str) -> Path:
    return bundled("assets") / "earth" / f"{name}.pack"


@functools.cache
def earth_pack(name: str) -> Pack:
    return Pack(earth_path(name))


def write_pack(path: Path, pieces: Mapping[int, bytes]) -> None:
    keys = sorted(pieces)
    compressor = zstandard.ZstdCompressor(level=19)
    frames = [compressor.compress(pieces[key]) for key in keys]
    offsets = np.cumsum([8 + 8 * len(keys), *map(len, frames)])
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(np.array([len(keys), *keys, *offsets], "<u4").tobytes() + b"".join(frames))
    unfinished.replace(path)
