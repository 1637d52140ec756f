"""Where the game's own files and the player's files live."""

import atexit
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

PACKAGE_FOLDER = Path(__file__).parent.parent


def bundled(folder: str) -> Path:
    """`assets`, `shaders` or `saves`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE_FOLDER / folder
    return inside if inside.is_dir() else PACKAGE_FOLDER.parent / folder


def data_folder() -> Path:
    """The player's saves and settings. `THROUGHLINE_HOME` moves it."""
    return Path(os.environ.get("THROUGHLINE_HOME") or platformdirs.user_data_dir("throughline", False))


def cache_folder() -> Path:
    """Compiled kernels and whatever else can be rebuilt. `THROUGHLINE_CACHE` moves it.

    If it cannot be written, this process and its children share a temporary one.
    """
    folder = Path(os.environ.get("THROUGHLINE_CACHE") or platformdirs.user_cache_dir("throughline", False))
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        folder = Path(tempfile.mkdtemp(prefix="throughline-"))
        os.environ["THROUGHLINE_CACHE"] = str(folder)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
