"""Compiling the kernels in a child process, where numba cannot hold the window's GIL."""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
import platform
import subprocess
import sys
import threading
from pathlib import Path

from game.core.paths import PACKAGE_FOLDER, cache_folder

_KERNEL_PACKAGES = ("core", "geo", "world", "rail", "timetable", "pax", "company", "sim")


def _sources() -> list[Path]:
    return [path for package in _KERNEL_PACKAGES for path in sorted((PACKAGE_FOLDER / package).rglob("*.py"))]


@functools.cache
def simulation_build() -> str:
    """A hash of the source of the simulation, and of all that it imports."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in _sources())).hexdigest()[:16]


def compiled_marker() -> Path:
    """A file that exists once the kernels of exactly this source are in the cache."""
    tools = sys.version, platform.machine(), importlib.metadata.version("numba")
    files = [(str(path), path.stat().st_mtime_ns) for path in _sources()]  # numba's own cache goes by these
    digest = hashlib.sha256(repr((tools, files, simulation_build())).encode())
    return cache_folder() / "kernels" / f"compiled-{digest.hexdigest()[:16]}"


class Compiler:
    def __init__(self) -> None:
        self.fraction: float | None = None  # None unless it is compiling
        self._lock = threading.Lock()
        self._child: subprocess.Popen[str] | None = None
        self._cancelled = False

    def compile_if_needed(self) -> bool:
        """Blocks. False means that it was cancelled. If the child fails, kernels compile on use."""
        if compiled_marker().exists():
            return True
        with self._lock, contextlib.suppress(OSError):
            if not self._cancelled:
                self._child = _start_child()
        if self._child:
            with self._child as child:
                self.fraction = 0.0
                for line in child.stdout or ():
                    with contextlib.suppress(ValueError):
                        self.fraction = float(line)
        return not self._cancelled

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._child:
                self._child.kill()


def _start_child() -> "subprocess.Popen[str]":
    # -P and the path make the child import this very copy of the game, whatever the working folder holds.
    path = os.pathsep.join(filter(None, [str(PACKAGE_FOLDER.parent), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "game.engine.warm_up"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"PYTHONPATH": path},
    )
