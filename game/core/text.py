"""Names as players search for them."""

import itertools
import unicodedata


def folded(text: str) -> str:
    """Without case or accents, so that "zurich" finds Zürich."""
    if text.isascii():
        return text.lower()
    return "".join(
        itertools.filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text.casefold()))
    )
