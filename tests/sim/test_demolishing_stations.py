import pytest

from game.build.demolition import remove
from game.sim.snapshot import Doing
from tests.support.games import drafted, town


@pytest.mark.parametrize("doing", [Doing.DWELLING, Doing.RUNNING])
def test_riders_get_off_a_train_whose_last_station_is_demolished(doing):
    with town() as game:
        game.run(1_800)
        sim = game.simulation
        while not len(chosen := [t for t in sim.snapshot().trains if t["load"] and t["doing"] == doing]):
            game.run(1)
        train = int(chosen[0]["id"])
        station = int(
            sim.schedule.stations["id"][sim.fleet.drivers["last_station"][sim.fleet.indices([train])[0]]]
        )
        game.apply(drafted(game.world, lambda draft: (remove(draft, [station]), draft.update(train, line=0))))
        game.run(1_800)
        view, totals = sim.snapshot().trains[sim.fleet.indices([train])[0]], sim.totals()
        assert (view["doing"], view["load"]) == (Doing.OFF_MAP, 0)
        assert totals["pax_spawned"] == totals["pax_arrived"] + totals["pax_gave_up"] + totals["pax_present"]
