"""Write the kept save of the present format, which the tests open in every later version.

    uv run python -m scripts.make_save_fixture

Run it when the format's version goes up. The file of a released version is never written again.
"""

from pathlib import Path

from game.formats.save import VERSION
from tests.support.games import town

FOLDER = Path(__file__).resolve().parent.parent / "tests/formats/fixtures"

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with town() as game:
        game.borrow(100_000_000)
        game.run("95m")
        game.save(FOLDER / f"format-{VERSION}.sav")
