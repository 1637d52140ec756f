"""Where along its street a name can lie straight."""

import numpy as np
import shapely

from game.core.records import Array
from game.geo.projection import WORLD_WIDTH
from game.geo.tiles import Name, NameKind

LETTER_POINTS = 5.2  # of street that each letter needs; a name may overhang a little
LAST_ZOOM = 19


def street_names(xy: Array, counts: Array, texts: list[str], zooms: Array, longest: float) -> list[Name]:
    """A name for each straight reach, shown from the zoom at which it fits.

    Line i has `counts[i]` of the points, in map coordinates. A reach is at most `longest`.
    """
    if not texts:
        return []
    lines = shapely.linestrings(xy, indices=np.repeat(np.arange(len(counts)), counts))
    words, word_of_line = np.unique(np.array(texts, object), return_inverse=True)
    first_zooms = np.full(len(words), np.inf)
    np.minimum.at(first_zooms, word_of_line, zooms)
    order = np.argsort(word_of_line, kind="stable")
    streets = shapely.line_merge(shapely.multilinestrings(lines[order], indices=word_of_line[order]))
    parts, word_of_part = shapely.get_parts(streets, return_index=True)
    straightened = shapely.segmentize(shapely.simplify(parts, longest / 70), longest)
    points, part = shapely.get_coordinates(straightened, return_index=True)
    reaches = np.flatnonzero(part[1:] == part[:-1])
    word, steps = word_of_part[part[reaches]], points[reaches + 1] - points[reaches]
    needed_points = LETTER_POINTS * np.array([len(each) + 1 for each in words])[word]
    fits_from = np.log2(needed_points * WORLD_WIDTH / 256 / np.maximum(np.hypot(*steps.T), 1e-3))
    shown_from = np.maximum(fits_from, first_zooms[word])
    upright = (np.arctan2(steps[:, 1], steps[:, 0]) + np.pi / 2) % np.pi - np.pi / 2
    rows = np.column_stack([points[reaches] + steps / 2, shown_from, upright])
    kept = shown_from < LAST_ZOOM
    return [
        Name(text, NameKind.STREET, *row)
        for text, row in zip(words[word[kept]], rows[kept].tolist(), strict=True)
    ]
