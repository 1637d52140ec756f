import math
import random

import numpy as np
import pytest

from game.geo.projection import WORLD_WIDTH, distance_m, from_map, to_map
from game.world import shapes

BERLIN = tuple(float(value) for value in to_map(134_050_000, 525_200_000))
DATE_LINE = (WORLD_WIDTH / 2 - 300, -2_000_000.0)


def winding_shape(seed, origin=BERLIN):
    rng = random.Random(seed)
    headings = np.cumsum([rng.uniform(-1, 1) for _ in range(8)])
    steps = np.array([rng.uniform(200, 900) for _ in headings]) * np.exp(1j * headings)
    points = complex(*origin) + np.append(0, np.cumsum(steps))
    return shapes.smooth(points.real, points.imag)


def measured_m(shape):
    x, y, _ = shapes.sample(shape, 0.001)
    lon, lat = from_map(x, y)
    return distance_m(lon[:-1], lat[:-1], lon[1:], lat[1:]).sum()


def worst_kink(shape):
    joints = np.cumsum(shape.lengths_mm)[:-1].tolist()
    return max(
        (
            abs(
                shapes.angle_between(
                    shapes.point_at(shape, at - 1).heading, shapes.point_at(shape, at).heading
                )
            )
            for at in joints
        ),
        default=0.0,
    )


@pytest.mark.parametrize("origin", [BERLIN, DATE_LINE])
@pytest.mark.parametrize("seed", range(5))
def test_a_fitted_shape_and_its_parallel_are_smooth_and_as_long_as_they_say(seed, origin):
    centre = winding_shape(seed, origin)
    for shape in (centre, shapes.parallel(centre, 4.5), shapes.reverse(centre)):
        assert shapes.length_mm(shape) / 1_000 == pytest.approx(measured_m(shape), rel=1e-4)
        assert worst_kink(shape) < 0.01


def test_samples_do_not_tear_at_longitude_180():
    shape = shapes.straight(shapes.Pose(*DATE_LINE, 0.0), 1_000)
    assert shape.lons[0] > 0 > shape.lons[-1]
    x = shapes.sample_many([shape], 0.01, step_m=1).x
    assert np.diff(x).max() < 1.1
    assert np.diff(x).min() > 0


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_keeps_its_length_place_and_speed(seed):
    shape = winding_shape(seed)
    start, end = sorted(random.Random(seed).sample(range(shapes.length_mm(shape)), 2))
    part = shapes.cut(shape, start, end)
    assert shapes.length_mm(part) == end - start
    assert shapes.least_radius_m(part) >= shapes.least_radius_m(shape)
    for offset in (0, (end - start) // 3, end - start):
        assert abs(shapes.point_at(part, offset).point - shapes.point_at(shape, start + offset).point) < 0.1


def test_a_sliver_cut_beside_a_node_keeps_the_heading():
    shape = winding_shape(1)
    at = shape.lengths_mm[0] + 3
    end = shapes.point_at(shapes.cut(shape, 0, at), at)
    assert abs(shapes.angle_between(end.heading, shapes.point_at(shape, at).heading)) < 1e-3


def test_bulk_samples_lie_on_their_shapes():
    many = [winding_shape(seed) for seed in range(3)]
    samples = shapes.sample_many(many, 0.1)
    for shape, start, end in zip(many, samples.starts, samples.starts[1:], strict=False):
        assert (samples.offset_mm[start], samples.offset_mm[end - 1]) == (0, shapes.length_mm(shape))
        for row in range(start, end):
            offset, distance = shapes.nearest_offset(shape, samples.x[row], samples.y[row])
            assert distance < 0.02
            assert abs(offset - samples.offset_mm[row]) < 20


@pytest.mark.parametrize("seed", range(40))
def test_a_connection_leaves_and_arrives_as_asked(seed):
    rng = random.Random(seed)
    bearing = rng.uniform(-math.pi, math.pi)
    leave, arrive = (bearing + rng.uniform(-2.5, 2.5) for _ in range(2))
    x, y = BERLIN[0] + 900 * math.cos(bearing), BERLIN[1] + 900 * math.sin(bearing)
    shape = shapes.connect(*BERLIN, leave, x, y, arrive)
    start, end = shapes.point_at(shape, 0), shapes.point_at(shape, shapes.length_mm(shape))
    assert abs(end.point - complex(x, y)) < 0.05
    assert abs(shapes.angle_between(start.heading, leave)) < 2e-3
    assert abs(shapes.angle_between(end.heading, arrive)) < 2e-3
    assert worst_kink(shape) < 0.01
