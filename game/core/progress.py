"""How long work says how it is going."""

from collections.abc import Callable
from typing import TypeAlias

# It is given what is being done, and how far along that is from 0 to 1. It may raise to cancel the work.
Progress: TypeAlias = Callable[[str, float], None]


def unwatched(doing: str, done: float) -> None:
    """The `Progress` of work that nobody watches."""


def portion(progress: Progress, start: float, end: float, prefix: str = "") -> Progress:
    """For a stage of the work, which takes the whole from `start` to `end`."""
    return lambda doing, done: progress(prefix + doing, start + (end - start) * done)
