"""An undo, or another player, may remove the subject of a request before its turn comes."""

import threading

import pytest

from game.build.demolition import remove
from game.core.paths import data_folder
from game.edits.draft import Draft
from tests.support.towns import forked_town


def click_behind_a_removal(player, monkeypatch, entity_id, *labels):
    release = threading.Event()
    player.ui.engine.ask(lambda _: release.wait(60), id)
    with Draft(player.world) as draft:
        remove(draft, [entity_id])
        player.ui.engine.submit(draft.edit("Remove"))
    with monkeypatch.context() as busy:
        busy.setattr(player, "sync", lambda: player.frames(3))
        try:
            for label in labels:
                player.click(label)
        finally:
            release.set()
    player.sync()


@pytest.mark.parametrize("label", ["Fit around other trains", "Time the connection"])
def test_a_question_about_a_line_that_has_just_gone_is_refused_in_words(player, monkeypatch, label):
    town = forked_town()
    line, _ = town.line("AE", trains=2), town.line("AF", trains=1)
    player.new_game(town.world)
    player.ui.select(line)
    player.click("Service")
    click_behind_a_removal(player, monkeypatch, line, label)
    assert "has just been removed" in player.refusal
    assert not (data_folder() / "errors.log").exists()


def test_a_dialog_about_a_line_that_has_just_gone_is_refused_in_words(player, monkeypatch):
    town = forked_town()
    line = town.line("AE", trains=2)
    player.new_game(town.world)
    player.ui.confirm("Rename?", "", "Go ahead", lambda: player.world.lines[line])
    click_behind_a_removal(player, monkeypatch, line)
    player.click("Go ahead")
    assert "has just been removed" in player.refusal and not player.app.errors


def test_any_other_missing_key_is_still_an_error(player):
    player.new_game(forked_town().world)
    for key in ("name", player.world.next_id + 5):
        with pytest.raises(Exception, match="Something went wrong"):
            player.ask(lambda _, key=key: {}[key])
