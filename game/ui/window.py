"""Opens the system's window and its OpenGL context. Importing this opens nothing."""

from typing import Any

import moderngl
import pyglet

from game.core.errors import Refusal

DEFAULT_SIZE = (1280, 720)  # points
SMALLEST_SIZE = (960, 540)  # points: a smaller window shrinks the interface to fit


def configure(headless: bool) -> None:
    """Call it before anything imports `pyglet.window`, which reads these options once."""
    pyglet.options.headless = headless
    pyglet.options.debug_gl = False
    pyglet.options.shadow_window = False
    pyglet.options.dpi_scaling = "scaled"  # sizes and mouse positions are pixels on every platform


def open_window(size: tuple[int, int] | None = None) -> tuple[Any, moderngl.Context]:
    try:
        from pyglet import gl, window

        wanted = gl.Config(major_version=3, minor_version=3, forward_compatible=True, double_buffer=True)  # type: ignore[abstract]
        opened = window.Window(
            *(size or DEFAULT_SIZE), "Throughline", resizable=True, config=wanted, vsync=True
        )
        moderngl.init_context()
        return opened, moderngl.get_context()
    except Exception as error:  # each platform, and each missing library, has its own kind
        raise Refusal(_advice(error)) from error


def _advice(error: Exception) -> str:
    cause = f"{type(error).__name__}: {error}".rstrip(": .")
    if type(error).__name__ == "NoSuchDisplayException" and not pyglet.options.headless:
        return f"There is no display to open a window on ({cause})."
    return (
        f"Throughline needs OpenGL 3.3, and could not get it ({cause}). Update the graphics driver. "
        "On Debian or Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri."
    )


def ui_scale(window: Any, preferred: float) -> float:
    """Framebuffer pixels in one point. Drawing, clipping and picking all go through this one figure."""
    width, height = window.get_framebuffer_size()
    return max(min(window.scale * preferred, width / SMALLEST_SIZE[0], height / SMALLEST_SIZE[1]), 0.25)
