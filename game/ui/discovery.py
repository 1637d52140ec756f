"""Finds the parts of the interface, so that adding one touches no other file."""

import functools
import importlib
import pkgutil
from collections.abc import Sequence
from typing import Any, TypeVar, cast

from game.ui import panels, tools
from game.ui.parts import Part

Kind = TypeVar("Kind", bound=Part)


@functools.cache
def _scan() -> tuple[list[type[Part]], dict[str, Exception]]:
    classes: list[type[Part]] = []
    failures = {}
    for package in (tools, panels):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            try:
                members = vars(importlib.import_module(found.name)).values()
            except Exception as error:
                failures[found.name] = error
                continue
            own = [each for each in members if isinstance(each, type) and each.__module__ == found.name]
            classes += [each for each in own if issubclass(each, Part) and each.title]
    return sorted(classes, key=lambda part: (part.order, part.title)), failures


@functools.cache
def _of_kind(kind: type) -> tuple[Any, ...]:
    return tuple(part for part in _scan()[0] if issubclass(part, kind))


def parts(kind: type[Kind]) -> Sequence[type[Kind]]:
    return _of_kind(cast(type, kind))


def failures() -> dict[str, Exception]:
    """The modules that could not be imported. The game runs without them."""
    return _scan()[1]
