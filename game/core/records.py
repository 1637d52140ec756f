"""Record arrays: the form in which kernels see the game."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Row: TypeAlias = Any  # one record of an array; in a kernel, writing a field writes the array
Columns: TypeAlias = dict[str, Array]  # state as it is saved and hashed: plain 1-D arrays, by name

NONE = -1  # an index that points nowhere


def record(**fields: npt.DTypeLike) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def with_room(array: Array, length: int) -> Array:
    """`array` if it has `length` rows, or else a longer copy with zeros after its rows."""
    if len(array) >= length:
        return array
    longer = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def ranges(starts: Array, counts: Array) -> Array:
    """The indices start, start + 1, ... of each range, end to end."""
    ends = np.cumsum(counts, dtype=np.int64)
    return np.repeat(starts - (ends - counts), counts) + np.arange(ends[-1] if len(ends) else 0)
