"""`throughline screenshot`"""

import re
from typing import Annotated, Literal

import typer

from game.cli.options import Output, Save, check_output
from game.core.errors import Refusal


def command(
    save: Save,
    output: Output,
    size: Annotated[str, typer.Option(metavar="WIDTHxHEIGHT", help="In pixels.")] = "1600x900",
    view: Annotated[
        str | None, typer.Option(metavar="LAT,LON,ZOOM", help="By default, the whole railway.")
    ] = None,
    scale: Annotated[float, typer.Option(metavar="FACTOR", min=1, max=4, help="Of the interface.")] = 1.0,
    theme: Annotated[Literal["dark", "light"], typer.Option(help="The colours.")] = "dark",
    streets: Annotated[str | None, typer.Option(metavar="FILE", help="A street map to draw.")] = None,
    panel: Annotated[str | None, typer.Option("--open", metavar="PANEL", help="A panel to show.")] = None,
) -> None:
    """Draw the game's window offscreen, as a PNG."""
    pixels, place = parse_size(size), None if view is None else parse_view(view)
    check_output(output, save)
    if output.suffix.lower() not in ("", ".png"):
        raise Refusal(f"Cannot write {output}: a screenshot is a PNG, so its name should end in .png.")
    from game.ui.launch import screenshot

    screenshot(save, output, pixels, place, panel, scale=scale, theme=theme, streets=streets)


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×*,]\s*(\d{1,9})\s*", text)
    if not match:
        raise Refusal(f"--size {text}: write a size like 1600x900.")
    return int(match[1]), int(match[2])


def parse_view(text: str) -> tuple[float, float, float]:
    try:
        lat, lon, zoom = map(float, text.split(","))
    except ValueError:
        raise Refusal(f"--view {text}: write latitude, longitude and zoom, like 40.75,-73.98,13.") from None
    return lat, lon, zoom
