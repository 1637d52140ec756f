import re

import pytest

from game.api import Refusal, scenarios
from game.core.paths import PACKAGE_FOLDER
from game.formats.scenario import MOST_BYTES, read_scenario

MANUAL = (PACKAGE_FOLDER.parent / "docs" / "scenarios.md").read_text("utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def read(tmp_path):
    def reading(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return read_scenario(tmp_path / "mine.toml")

    return reading


def test_the_manuals_example_starts_a_game(read, tmp_path):
    riders, journey = read(EXAMPLE).goals
    assert riders.targets == (20_000, 50_000, 90_000) and journey.targets == (25, 25, 25)
    with scenarios.start(tmp_path / "mine.toml", threads=1) as game:
        assert (game.cash_cents, game.world.rules.home_offset_s) == (1_500_000_00, 3_600)
        assert [place.name for place in game.world.rules.challenge.goals[1].places] == ["Bahnhof", "Süd"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_it_reads_the_same_as_windows_saves_it_and_in_other_letter_case(read, encoding):
    typed = (
        EXAMPLE.replace("budget", "Budget").replace("[[goal]]", "[[Goal]]").replace('"riders"', '"Riders"')
    )
    typed = typed.replace("reach_m", "Reach-M").replace('["Bahnhof", "Süd"]', '["bahnhof", "SUD"]')
    typed = typed.replace("days = 7", 'days\u00a0= "7"')
    assert read(typed.replace("\n", "\r\n"), encoding) == read(EXAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1_500_000", "1,500,000", r"not valid TOML.*line 4.*1_500_000"),
        ("1_500_000", "9" * 5_000, "not valid TOML"),
        ("1_500_000", '"plenty"', "budget: it must be a number"),
        ("1_500_000", "nan", "budget: it must be at least 0"),
        ("1_500_000", "[" * 5_000 + "]" * 5_000, "nested too deeply"),
        ("budget", "budgit", "there is no setting named budgit"),
        ("days = 7", "", "days is missing"),
        ("days = 7", "days = 7\nDays = 8", "Days is given twice"),
        ("days = 7", 'days = 7\nrailway = "../other.sav"', "no save named '../other.sav' in the same folder"),
        ("days = 7", f'days = 7\nrailway = "{"東" * 199}"', "no save named"),
        ("days = 7", 'days = 7\ntrains_keep = "up"', "trains_keep: it cannot be 'up'"),
        ("lat = 47.0727", "lat = 147", "place Bahnhof, lat: it must be at most 85"),
        ('"riders"', '"fun"', "goal 1: there is no measure 'fun'. Use riders, "),
        ("90_000", "10", "goal 1: each medal's riders must be no less"),
        ("bronze = 25", 'bronze = "soon"', "goal 2, bronze: it must be a number"),
        ('"journey"', '"punctuality"', "goal 2: punctuality is of the whole railway"),
        ('"riders"', '"punctuality"', "goal 1: punctuality is a percentage"),
        ('"Süd"]', '"Nord"]', "goal 2: 'Nord' is not one of the"),
        (', "Süd"]', "]", "goal 2: journey needs at least two places"),
        ("days = 7", "days = 7\n#" + "x" * MOST_BYTES, "larger than the limit of 0.1 MB"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_is_refused_with_the_file_the_place_and_the_cause(read, old, new, cause):
    assert old in EXAMPLE
    with pytest.raises(Refusal, match=rf"mine\.toml.*{cause}"):
        read(EXAMPLE.replace(old, new, 1))
