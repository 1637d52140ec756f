import random

from game.edits.draft import Draft
from game.world.service import Line
from game.world.station import Station
from game.world.world import World

NAMES = "ABCD"


def check_names(world):
    for kind in (Station, Line):
        listed = {entity.name for entity in world.table(kind).values()}
        assert {name for name in NAMES if world.has_name(kind, name)} == listed


def test_a_name_is_known_for_as_long_as_anything_of_its_kind_bears_it():
    draw, world = random.Random(1), World([Station(2, "A", 0, 0), Station(3, "A", 0, 0), Line(4, "B")], 5)
    copy = world.copy()
    with Draft(world) as draft:
        for _ in range(200):
            key, name = draw.randrange(2, 7), draw.choice(NAMES)
            if draw.random() < 0.3:
                draft.remove(key)
            else:
                draft.put(Station(key, name, 0, 0) if key < 4 else Line(key, name))
            check_names(world)
            check_names(copy)
    check_names(world)
