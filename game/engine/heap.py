"""Keeps the collector of cycles out of the way. A pass over a large game stops every thread for 0.2 s."""

import contextlib
import gc
from collections.abc import Iterator

_USUAL_THRESHOLD = gc.get_threshold()[0]
_BUILDING_THRESHOLD = 2_000_000  # new objects between collections


@contextlib.contextmanager
def collecting_seldom() -> Iterator[None]:
    """For while a program or a game is being loaded, when nearly everything made is kept."""
    before = gc.get_threshold()[0]
    if before == _BUILDING_THRESHOLD:  # whoever set it, on this thread or another, will restore it
        yield
        return
    gc.set_threshold(_BUILDING_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(before)


def set_aside(sweep: bool) -> None:
    """Exempt all that now exists from collections. `sweep` first frees what was exempt and is now garbage."""
    if sweep:
        gc.unfreeze()
        gc.collect()
    gc.freeze()
    gc.set_threshold(_USUAL_THRESHOLD)
