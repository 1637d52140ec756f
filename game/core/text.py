"""Names as players search for them."""

import unicodedata


def folded(text: str) -> str:
    """Without case or accents, so that "zurich" finds Zürich."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
