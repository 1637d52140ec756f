import math
import threading

from tests.support.games import town_edit


def test_frames_come_less_often_only_while_the_player_just_watches_the_game_flat_out(player):
    player.new_game()
    player.ui.submit(town_edit())
    player.frames(20)
    player.until(lambda: not (player.ui.engine.busy or player.ui.waiting_commands))
    player.until(lambda: not player.ui.view.finding_paths)
    usual_s = player.app._shortest_frame_s()
    player.ui.engine.speed, player.ui.engine.paused = math.inf, False
    assert player.app._shortest_frame_s() > usual_s
    player.move_to(600, 400)
    assert player.app._shortest_frame_s() == usual_s


def test_frames_leave_time_for_work_that_the_player_is_waiting_for(player):
    player.new_game()
    player.until(lambda: not player.ui.view.finding_paths)
    usual_s, finished = player.app._shortest_frame_s(), threading.Event()
    job = player.ui.run_job("Importing", lambda progress: finished.wait(120), lambda _: None)
    player.until(lambda: job.visible)
    assert player.app._shortest_frame_s() > usual_s
    finished.set()
    player.finish_jobs()
    assert player.app._shortest_frame_s() == usual_s
