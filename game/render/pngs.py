"""Pictures that come in saves and mods, and so from anybody."""

import io

from PIL import Image

_MOST_PIXELS = 1 << 22


def decoded_png(png: bytes, size: tuple[int, int]) -> Image.Image | None:
    """As RGBA, scaled to `size`. None if it is damaged or huge, since a game is sound without it."""
    try:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
            return image.convert("RGBA").resize(size) if image.width * image.height <= _MOST_PIXELS else None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
