import numpy as np
import pytest

from game.core import maths
from game.geo import projection


def test_the_sine_agrees_with_the_platforms():
    turns = np.linspace(-3, 3, 10_001)
    assert maths.sine(turns) == pytest.approx(np.sin(turns * maths.TAU), abs=1e-13)


def test_distances_agree_with_the_platforms_from_a_step_to_half_the_world():
    draw = np.random.default_rng(0)
    lon, lat = (
        draw.integers(-1_800_000_000, 1_800_000_000, 2_000),
        draw.integers(-400_000_000, 400_000_000, 2_000),
    )
    east, north = (
        np.rint(draw.uniform(-1, 1, 2_000) * most ** draw.uniform(0, 1, 2_000)) for most in (1.8e9, 4e8)
    )
    points = lon, lat, lon + east, lat + north
    assert maths.distance_m(*points) == pytest.approx(projection.distance_m(*points), abs=1e-4)
    straight = np.linalg.norm(
        np.subtract(maths.position_m(*points[:2]), maths.position_m(*points[2:])), axis=0
    )
    assert maths.chord_m(maths.distance_m(*points)) == pytest.approx(straight, abs=1e-4)
