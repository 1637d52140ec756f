"""Curves and points of interest, in and out of a save."""

import json

import pytest

from game.api import Game
from game.api.passengers import destination_cache, trip
from game.cli.main import main
from game.world.demand import Sign
from tests.support.games import town


@pytest.fixture
def save(tmp_path):
    with town() as game:
        game.save(tmp_path / "town.sav")
    return tmp_path / "town.sav"


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([*map(str, arguments), "--json"])
        output, errors = capsys.readouterr()
        return json.loads(output) if exit.value.code == 0 else errors

    return run


@pytest.mark.parametrize("kind", ["time", "distance"])
def test_an_exported_curve_is_imported_and_exported_unchanged(run, save, tmp_path, kind):
    run("export", "curve", save, "-o", tmp_path / "Mine.tsv", "--kind", kind)
    for _ in range(2):  # the second time changes nothing
        report = run("import", "curve", tmp_path / "Mine.tsv", "--into", save)
        assert (report["curve"], report["kind"], report["in_force"]) == ("Mine", kind, "no")
    run("export", "curve", save, "-o", tmp_path / "again.tsv", "--name", "mine")
    assert (tmp_path / "again.tsv").read_bytes() == (tmp_path / "Mine.tsv").read_bytes()
    assert "no curve named 'Yours'" in run(
        "export", "curve", save, "-o", tmp_path / "no.tsv", "--name", "Yours"
    )


def test_a_curve_in_use_decides_who_travels(run, save, tmp_path):
    (tmp_path / "night.csv").write_text("day,hour,demand\ndaily,0,1\ndaily,2,0\ndaily,22,0\n")
    assert run("simulate", save, "--for", "1h")["pax_spawned"] > 0
    assert (
        "resampled" in run("import", "curve", tmp_path / "night.csv", "--into", save, "--use")["problems"][0]
    )
    assert run("simulate", save, "--for", "1h")["pax_spawned"] == 0


def test_points_find_their_curves_by_name_and_a_bad_file_changes_nothing(run, save, tmp_path):
    (tmp_path / "flights.tsv").write_text("day\thour\tdemand\nMon\t0\t1\n")
    run("import", "curve", tmp_path / "flights.tsv", "--into", save)
    (tmp_path / "pois.tsv").write_text(
        "lon\tlat\ttext\tdemand\tpopulation\n0.02\t0.004\tAirport\tFlights\t900\n"
    )
    assert run("import", "pois", tmp_path / "pois.tsv", "--into", save)["poi_population"] == 900
    before = save.read_bytes()
    (tmp_path / "bad.tsv").write_text("lon\tlat\n1\t1\n1\t95\n")
    assert "bad.tsv, line 3, column lat" in run("import", "pois", tmp_path / "bad.tsv", "--into", save)
    assert save.read_bytes() == before
    with Game.load(save) as game:
        (sign,) = game.world.table(Sign).values()
        assert game.world.entities[sign.curve].name == "flights"


def test_a_script_plans_from_door_to_door_and_reads_a_cache():
    with town() as game:
        first, last = game.station("C"), game.station("East")
        planned = trip(game, (first.lon / 1e7, 0.004), (last.lon / 1e7, 0.005), game.clock)
        assert planned.journey.legs[-1].destination == last.id and planned.egress_s == 111
        assert last.id in {entry.final for entry in destination_cache(game, "C")}
