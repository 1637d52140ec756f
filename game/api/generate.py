"""Generated railways."""

from game.api.game import Game, Progress


def generate(kind: str, *, seed: int = 0, lines: int | None = None, progress: Progress | None = None) -> Game:
    """A new game with a `city`, `country`, `continent` or `corridors` network, on Wednesday at 08:00."""
    from game.build.generate import networks

    networks.check_request(kind, seed, lines)
    game = Game.new()
    try:
        networks.generate(
            game.simulation, game.apply, kind, seed, lines, progress or (lambda doing, done: None)
        )
    except BaseException:
        game.close()
        raise
    return game
