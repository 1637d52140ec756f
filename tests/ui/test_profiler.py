import json
import math

from game.core import profile
from game.core.profile import Span
from game.ui.panels.profiler import ProfilerPanel, bars, nested
from tests.support.games import town_edit


def test_spans_nest_by_time_and_tiny_ones_share_a_bar():
    step, tasks = Span("step", "sim", 0, 1_000), [Span("task", "sim", at, at + 5) for at in range(0, 100, 5)]
    frame = Span("frame", "window", 500, 900)
    assert nested([*tasks, frame, step]) == {"sim": [[step], tasks], "window": [[frame]]}
    merged = bars(tasks, 0, 1_000, width=100)
    assert len(merged) < 5 and sum(bar.spans for bar in merged) == 20


def test_the_profiler_shows_the_inside_of_a_step_and_records_only_while_open(player, tmp_path):
    player.new_game()
    player.ui.submit(town_edit())
    panel = player.ui.open_panel(ProfilerPanel)
    player.ui.engine.speed, player.ui.engine.paused = math.inf, False
    player.until(lambda: player.sees("extrapolators"))
    player.click("Save trace")
    player.pick_file(tmp_path / "trace.json")
    player.until((tmp_path / "trace.json").exists)
    names = {event["name"] for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]}
    assert {"frame", "step", "extrapolators", "merge"} <= names
    player.ui.close_panel(panel)
    assert not profile.is_recording()
