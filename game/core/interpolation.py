"""Straight lines between known points, to the same bits on every machine."""

import numpy as np

from game.core.records import Array


def interpolate(places: Array, known: Array, values: Array) -> Array:
    """Like `np.interp`, whose last bit depends on whether its compiler fused a multiply and an add."""
    after = known.searchsorted(places, side="right")
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(known) - 1)
    gap = known[after] - known[before]
    share = (places - known[before]) / np.where(gap > 0, gap, 1)
    return values[before] + (values[after] - values[before]) * share
