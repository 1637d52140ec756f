from game.world.service import Line
from tests.support.games import named, town


def test_a_journey_asked_for_again_follows_an_edit_made_in_between():
    with town() as game:
        first = game.journey("West", "East", "Wed 08:00")
        assert first.arrival and game.journey("West", "East", "Wed 08:00") == first
        with game.edit("Suspend") as draft:
            draft.update(named(game.world, Line, "Blue").id, suspended=True)
        assert game.journey("West", "East", "Wed 08:00").arrival is None
        game.undo()
        assert game.journey("West", "East", "Wed 08:00") == first
