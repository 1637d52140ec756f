"""The numba decorators. All release the GIL and leave fastmath off, and entries are cached on disk.

`entry` may be called from Python. `kernel` and `inline` may be called only from compiled code: they have no
machine code of their own, which makes them quicker to compile. None of the three can allocate, because
reference counting costs more than the work in a step; `allocating` is an entry that can, for between steps.
"""

import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from game.core.linking import LinkOnlyCompiler, widen_arguments
from game.core.paths import PACKAGE_FOLDER, cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_GAME_IMPORT = re.compile(r"^from (game[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _source_digest(path: Path) -> str:
    """A hash of a module and of every module of the game that it imports, however indirectly."""
    source = path.read_text(encoding="utf-8")
    digest = hashlib.blake2b(source.encode(), digest_size=8)
    for module, names in _GAME_IMPORT.findall(source):
        place = PACKAGE_FOLDER.parent.joinpath(*module.split("."))
        for imported in [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]:
            if imported.with_suffix(".py").is_file():
                digest.update(_source_digest(imported.with_suffix(".py")).encode())
    return digest.hexdigest()


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def _compile_and_cache(function: Function, **options: Any) -> Function:
    # numba checks only a function's own file for changes, so the folder's name covers its callees.
    digest = _source_digest(Path(str(sys.modules[function.__module__].__file__)))
    checked = "-checked" if numba.config.BOUNDSCHECK else ""  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / f"{function.__module__}-{digest}{checked}")  # type: ignore[attr-defined]
    return _compile(function, cache=True, forceinline=False, **options)


def entry(function: Function) -> Function:
    return _compile_and_cache(function, _nrt=False)


def allocating(function: Function) -> Function:
    return _compile_and_cache(function, _nrt=True)


def kernel(function: Function, forceinline: bool = False) -> Function:
    dispatcher = _compile(
        function,
        _nrt=False,
        no_cpython_wrapper=True,
        pipeline_class=LinkOnlyCompiler,
        forceinline=forceinline,
    )
    widen_arguments(dispatcher)
    return dispatcher


def inline(function: Function) -> Function:
    """A kernel that is always merged into its caller: for small, hot helpers."""
    return kernel(function, forceinline=True)
