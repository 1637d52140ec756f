"""Variable-length lists kept in one array, so that kernels can index them."""

from collections import defaultdict
from typing import Any

import numpy as np
import numpy.typing as npt

from game.core.records import Array, with_room


class RangePool:
    """Hands out ranges of `rows`. A freed range is reused for the next request of its size."""

    def __init__(self, dtype: npt.DTypeLike) -> None:
        self.rows: Array = np.zeros(64, dtype)
        self._used = 0
        self._free: defaultdict[int, list[int]] = defaultdict(list)

    def take(self, count: int) -> int:
        """The first row of a range of `count` rows. `rows` may be a new array afterwards."""
        if self._free.get(count):
            return self._free[count].pop()
        self._used += count
        if self._used > len(self.rows):
            self.rows = with_room(self.rows, self._used)
        return self._used - count

    def add(self, rows: list[Any]) -> int:
        first = self.take(len(rows))
        if rows:
            self.rows[first : first + len(rows)] = rows
        return first

    def free(self, first: int, count: int) -> None:
        if count:
            self._free[count].append(first)
