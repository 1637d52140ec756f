"""Matching an edit to a world: are the values that it expects still there, and which ids does it take?"""

from typing import NamedTuple

from game.core.errors import Refusal
from game.edits.commands import Edit
from game.edits.limits import MOST_ID, describe
from game.world.references import references, renumbered
from game.world.rules import RULES_ID
from game.world.world import AnyEntity, Change, TrackMove, World


class Resolved(NamedTuple):
    changes: tuple[Change, ...]  # with real ids
    moves: tuple[TrackMove, ...]
    new_ids: dict[int, int]  # placeholder -> real id
    next_id: int


def resolve(world: World, edit: Edit) -> Resolved:
    changes = [change for change in edit.changes if change.before != change.after]
    seen: set[int] = set()
    for change in changes:
        _check_expected(world, change)
        if change.entity.id in seen:
            raise Refusal(f"{describe(change.entity)} is changed twice in one edit.")
        seen.add(change.entity.id)

    # A track that is split and then split again has a placeholder that appears only in the moves.
    named = seen.union(track for move in edit.moves for track, _ in references(move))
    placeholders = sorted((entity_id for entity_id in named if entity_id < 0), reverse=True)
    new_ids = {placeholder: world.next_id + rank for rank, placeholder in enumerate(placeholders)}
    next_id = world.next_id + len(new_ids)
    if next_id > MOST_ID:
        raise Refusal("This game has used all its ids.")

    def real_id(entity_id: int) -> int:
        return new_ids.get(entity_id, entity_id)

    def with_real_ids(entity: AnyEntity | None) -> AnyEntity | None:
        return renumbered(entity, real_id) if entity and new_ids else entity

    return Resolved(
        tuple(
            Change(world.entities.get(change.entity.id), with_real_ids(change.after)) for change in changes
        ),
        tuple(renumbered(move, real_id) for move in edit.moves),
        new_ids,
        next_id,
    )


def _check_expected(world: World, change: Change) -> None:
    before, after, entity = change.before, change.after, change.entity
    if before and after and (before.id != after.id or type(before) is not type(after)):
        raise Refusal(f"{describe(before)} cannot become {describe(after)}.")
    if before != world.entities.get(entity.id):
        raise Refusal(f"{describe(entity)} has changed since this edit was made.")
    if entity.id == 0 or entity.id >= world.next_id:
        raise Refusal(f"{describe(entity)} needs a negative placeholder as its id.")
    if entity.id == RULES_ID and after is None:
        raise Refusal("A game cannot lose its rules.")
