import random
from types import SimpleNamespace

import numpy as np
import pytest

from game.core.errors import Refusal
from game.rail.network import Network
from tests.support.random_railway import random_railway, soak
from tests.support.running import Running


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_under_moving_trains_break_no_invariant(seed):
    tally, _ = soak(seed, hours=3)
    assert tally["edits"] > 10 and tally["train_seconds"] > 0


@pytest.mark.parametrize("seed", range(20, 26))
def test_threads_and_reloading_never_change_what_happens(seed):
    def reload(game):
        game.sim.close()
        return Running(SimpleNamespace(world=game.world), state=game.sim.export_state())

    _, expected = soak(seed, hours=2)
    assert soak(seed, hours=2, threads=3)[1] == expected
    assert soak(seed, hours=2, between=reload)[1] == expected


def by_id(network):
    """The graph with its slots, rows and lock numbers replaced by what they stand for."""
    graph, ways, sharers = network.graph, {}, {}
    for track in network.world.tracks:
        for direction in (1, -1) if network.way(track, 1) >= 0 else ():
            way = graph.ways[network.way(track, direction)]
            nexts = graph.nexts[way["first_next"] :][: way["next_count"]]
            marks = graph.marks[way["first_mark"] :][: way["mark_count"]]
            for mark in marks[marks["lock"] >= 0]:
                sharers.setdefault(mark["lock"], set()).add((track, mark["from_mm"]))
            ways[track, direction] = (
                way[["length_mm", "gradient", "allowed", "two_way", "closed"]].tolist(),
                [(graph.ways[other]["track_id"], other & 1) for other in nexts],
                marks[["from_mm", "to_mm", "signal_id", "kind"]].tolist(),
                graph.limits[way["first_limit"] :][: way["limit_count"]].tolist(),
            )
    return ways, sorted(sorted(places) for places in sharers.values())


@pytest.mark.parametrize("seed", range(30, 36))
def test_the_patched_graph_equals_one_built_from_scratch(seed):
    def compare(game):
        assert by_id(game.sim.network) == by_id(Network(game.world))
        return game

    soak(seed, hours=2, between=compare)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_state_is_refused_or_runs(seed):
    rng = random.Random(seed)
    railway = random_railway(rng, hours=1)
    game = Running(railway)
    game.sim.run(1_500)
    state, refused = game.sim.export_state(), 0
    names = [name for name in state if name.startswith(("trains.", "routes.")) and len(state[name])]
    for name in names:
        damaged = {**state, name: state[name].copy()}
        damaged[name][rng.randrange(len(state[name]))] = np.array(rng.choice([-7, 3, 99, 10**9])).astype(
            state[name].dtype
        )
        try:
            Running(railway, state=damaged).sim.run(300)
        except Refusal:
            refused += 1
    assert 10 < refused < len(names)
