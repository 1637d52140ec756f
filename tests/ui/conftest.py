from tests.support.window import player

__all__ = ["player"]
