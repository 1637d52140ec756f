"""Points of interest: a table of them, or the POI layers of a NIMBY Rails mod."""

import re
from pathlib import Path
from typing import NamedTuple

from game.core.errors import Refusal
from game.core.units import E7_PER_DEGREE
from game.formats.mod_text import Section, find_mod_text, read_sections
from game.formats.numbers import Range, read_numbers
from game.formats.tables import Table, read_table, read_text

MOST_POIS = 200_000
MOST_PEOPLE = 100_000_000
_LONGEST_TEXT = 200
_RANGES = {
    "lon": Range(-180, 180),
    "lat": Range(-90, 90),
    "population": Range(0, MOST_PEOPLE, whole=True, blank=0),
}
_LAYER_HEADING = re.compile(r"^\s*\[\s*(poilayer|modmeta)\s*\]", re.IGNORECASE | re.MULTILINE)


class Poi(NamedTuple):
    text: str
    lon: int  # 1e-7 degrees
    lat: int
    colour: int
    population: int
    curve_name: str  # empty for the default curves


def read_pois(path: Path) -> list[Poi]:
    """`path` is a table, a mod.txt or a mod's folder."""
    path = find_mod_text(path)
    is_mod = path.suffix.lower() == ".zip" or _LAYER_HEADING.search(read_text(path))
    pois: list[Poi] = []
    for table_path in _layer_tables(path) if is_mod else [path]:
        table = read_table(table_path, ("lon", "lat"), ("color", "colour", "text", "demand", "population"))
        if len(pois) + len(table.lines) > MOST_POIS:
            raise Refusal(f"{path} has more than the limit of {MOST_POIS:,} points of interest.")
        pois += _pois_of(table)
    if not pois:
        raise Refusal(f"{path} has no points of interest.")
    return pois


def _layer_tables(path: Path) -> list[Path]:
    layers = [section for section in read_sections(path) if section.name.lower() == "poilayer"]
    if not layers:
        raise Refusal(f"{path} has no [POILayer] section, so it holds no points of interest.")
    return list(dict.fromkeys(map(_table_of, layers)))


def _table_of(layer: Section) -> Path:
    """Mods are made on Windows, so the name may have backslashes and the wrong letter case."""
    name, found = layer.text("tsv"), layer.path.parent
    for part in filter(None, re.split(r"[\\/]", name)):
        matches = (
            [found]
            if part == "."
            else [
                each
                for each in (sorted(found.iterdir()) if found.is_dir() else ())
                if each.name.casefold() == part.casefold()
            ]
        )
        if not matches:
            raise layer.refusal("tsv", f"there is no file '{name[:200]}' in the mod's folder.")
        found = matches[0]
    if not found.resolve().is_relative_to(layer.path.parent.resolve()):
        raise layer.refusal("tsv", f"'{name[:200]}' is outside the mod's folder.")
    return found


def _pois_of(table: Table) -> list[Poi]:
    numbers, blank = read_numbers(table, _RANGES), [""] * len(table.lines)
    colour_column = "color" if "color" in table.columns else "colour"
    texts, colours, curves = (table.columns.get(name, blank) for name in ("text", colour_column, "demand"))
    pois = []
    for row, colour in enumerate(colours):
        # A spreadsheet drops the leading zeros of a colour that looks like a number.
        if not (
            digits := re.fullmatch(r"(?:#|0x)([0-9a-f]{6})|([0-9a-f]{6}|[0-9]{1,5})|", colour, re.IGNORECASE)
        ):
            raise table.refusal(
                row, colour_column, f"'{colour[:40]}' is not a colour. Write one like FF8800."
            )
        pois.append(
            Poi(
                " ".join(texts[row].split())[:_LONGEST_TEXT],
                round(numbers["lon"][row] * E7_PER_DEGREE),
                round(numbers["lat"][row] * E7_PER_DEGREE),
                int(digits[1] or digits[2] or "FFFFFF", 16),
                int(numbers["population"][row]) if "population" in numbers else 0,
                curves[row],
            )
        )
    return pois
