from game.analysis.line_paths import LinePaths
from game.rail.network import Network
from game.world.service import Berth, Pattern, Stop, Timing
from game.world.track import Link
from tests.support.maps import BLUE, RED, Plan


class Loop(Plan):
    #  A --west--+--short--+--east-- B      and another line far away
    #             \--long--/
    def __init__(self):
        super().__init__()
        self.west = self.track(500)
        self.short, self.long = self.track(400, after=[self.west]), self.track(900, after=[self.west])
        self.east = self.track(500, after=[self.short, self.long])
        self.stops = self.platform(self.west, 100, 200), self.platform(self.east, 300, 400)
        self.pattern = self.world.dependants(self.line(RED, *self.stops), Pattern)[0].id
        self.route(BLUE, 9_000j, 2_000 + 9_000j)
        self.network, self.paths = Network(self.world), LinePaths()

    def update(self, changes=(), **options):
        self.network.recompile(self.network.touched_by(changes))
        return self.paths.update(self.world, self.network, changes, **options)


def test_an_edit_finds_again_only_the_paths_that_it_could_move():
    loop = Loop()
    first = loop.update()
    assert len(first) == 2 and loop.update() == {}
    assert first[loop.pattern].legs[0]["track"].tolist() == [loop.west, loop.short, loop.east]
    moved = loop.update(loop.change(loop.world.dependants(loop.short, Link)[1].id))
    assert list(moved) == [loop.pattern]
    assert moved[loop.pattern].legs[0]["track"].tolist() == [loop.west, loop.long, loop.east]


def test_a_leg_with_no_path_is_empty_until_it_is_mended():
    loop = Loop()
    loop.update()
    cut = [change for link in loop.world.dependants(loop.east, Link) for change in loop.change(link.id)]
    assert len(loop.update(cut)[loop.pattern].legs[0]) == 0
    mended = [change.inverse() for change in cut]
    loop.world.apply(mended)
    assert len(loop.update(mended)[loop.pattern].legs[0]) == 3


def test_a_removed_pattern_is_reported_gone():
    loop = Loop()
    loop.update()
    assert loop.update(loop.change(loop.pattern)) == {loop.pattern: None}


def test_other_platforms_that_a_line_uses_count_as_its_track():
    loop = Loop()
    bay = loop.track(300, after=[loop.short])
    station = loop.world.platforms[loop.stops[1]].station
    by_timing, alternative = (
        loop.platform(bay, 100, 200, station),
        loop.platform(loop.long, 400, 500, station),
    )
    loop.add(Timing, loop.pattern, (0, 90), (0, 90), (Berth(loop.stops[0]), Berth(by_timing)))
    loop.change(
        loop.pattern, stops=(Stop(Berth(loop.stops[0])), Stop(Berth(loop.stops[1]), (Berth(alternative),)))
    )
    loop.network = Network(loop.world)
    path = loop.update()[loop.pattern]
    assert {bay, loop.long} <= set(path.track_ids) - set(path.legs[0]["track"])


def test_work_that_outlasts_its_budget_is_finished_by_later_calls():
    loop = Loop()
    assert loop.update(budget_s=0) is None
    assert len(loop.update(budget_s=0)) == 2
