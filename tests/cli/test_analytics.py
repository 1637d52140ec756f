import json

import pytest

from game.build.lines import buy_trains
from game.cli.main import main
from game.formats.tables import read_table
from tests.support.island import Island


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    """An island that has never run, and the same with more trains."""
    folder = tmp_path_factory.mktemp("saves")
    with Island.settled(town=8_000, trains=1) as island:
        island.game.save(folder / "before.sav")
        island.edit("Buy", lambda draft: buy_trains(draft, island.line_id(), 2))
        island.game.save(folder / "after.sav")
    return folder / "before.sav", folder / "after.sav"


def run(capsys, *arguments, status=0):
    with pytest.raises(SystemExit) as exit:
        main([str(argument) for argument in arguments])
    assert exit.value.code == status
    return "".join(capsys.readouterr())


@pytest.mark.parametrize(("table", "rows"), [("lines", 1), ("Stations", 5), ("loads", 8), ("hours", 10)])
def test_export_figures_runs_first_and_leaves_the_save_alone(capsys, saves, tmp_path, table, rows):
    before, output = saves[1].read_bytes(), tmp_path / "out.csv"
    printed = run(
        capsys, "export", "figures", saves[1], "--table", table, "--for", "2h", "-o", output, "--json"
    )
    assert json.loads(printed) == {"rows": rows} and saves[1].read_bytes() == before
    assert sum(map(int, read_table(output, ["riders"]).columns["riders"])) > 500


def test_advise_says_when_there_is_nothing_to_judge(capsys, saves, tmp_path):
    assert "Add --for 3h" in run(capsys, "advise", saves[1])
    report = json.loads(
        run(capsys, "advise", saves[1], "--for", "2h", "--json", "-o", tmp_path / "advice.tsv")
    )
    assert report["departures"] > 0 and report["advice"][0]["kind"] == "unserved"
    assert read_table(tmp_path / "advice.tsv", ["title"]).columns["title"] == [report["advice"][0]["title"]]


def test_compare_reports_the_change(capsys, saves, tmp_path):
    report = json.loads(run(capsys, "compare", *saves, "--json", "--by", "station"))
    assert report["whole"]["trips_change"] == sum(row["trips_change"] for row in report["stations"]) > 0
    assert report["whole"]["journey_s_change"] < -60
    assert f"-{report['whole']['trips_change']:,}" in run(capsys, "compare", *saves[::-1])


def test_bad_input_is_refused_before_the_long_work(capsys, saves, tmp_path):
    assert "no such file" in run(capsys, "compare", saves[0], tmp_path / "gone.sav", status=1)
    assert "the file being read" in run(capsys, "compare", *saves, "-o", saves[0], status=1)
    assert "not a duration" in run(capsys, "advise", saves[0], "--for", "soon", status=1)
