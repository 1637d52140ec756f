import pytest

from game.core.errors import Refusal
from game.rail.consist import consist_of
from game.world.stock import Turning
from tests.support.railway import Railway


def test_a_train_is_as_limited_as_its_weakest_car():
    railway = Railway()
    cars = railway.cars(20, kmh=160, braking=0.9, capacity=0) + railway.cars(25, kmh=120, power_kw=0)
    consist = consist_of(railway.world, cars)
    assert (consist.length_mm, consist.capacity, consist.braking) == (45_000, 100, 0.9)
    assert consist.top_speed == pytest.approx(120 / 3.6)


def test_effort_is_the_lesser_of_the_cap_and_power_over_speed():
    railway = Railway()
    forces = consist_of(railway.world, railway.cars(power_kw=1_000, max_effort_n=100_000)).forces
    assert (forces[0], forces[36], forces[72]) == pytest.approx((100_000, 100_000, 50_000))


def test_a_train_with_no_power_is_refused():
    railway = Railway()
    with pytest.raises(Refusal, match="no power"):
        consist_of(railway.world, railway.cars(power_kw=0))


@pytest.mark.parametrize(
    ("first", "last", "turning", "push_pull"),
    [
        ("locomotive", "coach", Turning.AUTOMATIC, False),
        ("locomotive", "control", Turning.AUTOMATIC, True),
        ("locomotive", "locomotive", Turning.AUTOMATIC, True),
        ("locomotive", "push-pull", Turning.AUTOMATIC, True),
        ("locomotive", "coach", Turning.PUSH_PULL, True),
    ],
)
def test_push_pull_needs_a_cab_at_both_ends_or_a_flag(first, last, turning, push_pull):
    railway = Railway()
    cars = railway.cars(tags=(first,)) + railway.cars(tags=(last,))
    assert consist_of(railway.world, cars, turning).push_pull == push_pull
