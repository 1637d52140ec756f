import math

from tests.support.games import town_edit


def test_frames_come_less_often_only_while_the_player_just_watches_the_game_flat_out(player):
    player.new_game()
    player.ui.submit(town_edit())
    player.frames(20)
    usual_s = player.app._shortest_frame_s()
    player.ui.engine.speed, player.ui.engine.paused = math.inf, False
    assert player.app._shortest_frame_s() > usual_s
    player.move_to(600, 400)
    assert player.app._shortest_frame_s() == usual_s
