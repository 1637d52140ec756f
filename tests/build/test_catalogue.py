import pytest

from game.build.catalogue import FAMILIES, cars_for
from game.core.errors import Refusal
from game.edits.draft import Draft
from game.world.world import World


@pytest.mark.parametrize("key", FAMILIES)
def test_every_length_of_every_family_has_power_and_a_price(key):
    family = FAMILIES[key]
    for count in range(family.min_cars, family.max_cars + 1):
        cars = family.formation(count)
        assert len(cars) == count
        assert sum(car.power_kw for car in cars) / sum(car.mass_kg / 1_000 for car in cars) > 3
        assert sum(car.capacity for car in cars) > 0
        assert all(car.price_cents > 0 for car in cars)


def test_families_share_car_types_and_add_each_once():
    with Draft(World()) as draft:
        electric, diesel = cars_for(draft, "intercity"), cars_for(draft, "diesel_intercity", 4)
        assert electric[1] == diesel[1]
        assert len(draft.world.car_types) == 4
        assert [car.flipped for car in diesel] == [False, False, False, True]


def test_impossible_trains_are_refused():
    with Draft(World()) as draft:
        with pytest.raises(Refusal, match="2 to 6 cars"):
            cars_for(draft, "tram", 40)
        with pytest.raises(Refusal, match="no train family 'bus'"):
            cars_for(draft, "bus")
