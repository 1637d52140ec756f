"""The public Python API, which docs/api.md describes. Imports `engine` and below."""

from game.api.game import Game
from game.core.errors import Refusal

__all__ = ["Game", "Refusal"]
