"""Work that waits its turn may find that an undo, or another player, has removed its subject."""

import contextlib
from collections.abc import Iterator
from numbers import Integral

from game.core.errors import Refusal
from game.world.world import World


@contextlib.contextmanager
def refusing_if_removed(world: World) -> Iterator[None]:
    """Only a failure to find an id that was once in use becomes a refusal."""
    try:
        yield
    except KeyError as error:
        key = next(iter(error.args), None)
        if isinstance(key, Integral) and 0 < int(key) < world.next_id and int(key) not in world.entities:
            raise Refusal("Something that this needs has just been removed.") from None
        raise
