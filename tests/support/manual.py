"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def page_text(page):
    return (ROOT / "docs" / page).read_text("utf-8")


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page_text(page), re.DOTALL)
