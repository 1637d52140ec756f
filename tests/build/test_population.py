import numpy as np
import pytest
import rasterio
import rasterio.warp

from game.api import Game
from game.api.generate import generate
from game.api.real_world import import_population
from game.build import population as importer
from game.core.errors import Refusal
from game.geo import population
from game.world.demand import PopulationBlock
from game.world.world import World
from tests.support.shared import shared

OCEAN = (-40.4, 40.6)


def write_raster(path, values, crs="EPSG:4326", pixel=0.01, middle=OCEAN, **profile):
    values = np.atleast_3d(np.asarray(values, "float32")).transpose(2, 0, 1)
    (x,), (y,) = rasterio.warp.transform("EPSG:4326", crs or "EPSG:4326", middle[:1], middle[1:])
    count, height, width = values.shape
    transform = rasterio.Affine(pixel, 0, x - width * pixel / 2, 0, -pixel, y + height * pixel / 2)
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, "float32", **profile
    ) as file:
        file.write(values)
    return path


def blocks_after(path, world=None):
    world = world or World()
    world.apply(importer.import_population(world, path).edit.changes)
    blocks = world.table(PopulationBlock).values()
    return {
        (b.west_degrees, b.south_degrees): np.frombuffer(b.people, "<u4").reshape(120, 120) for b in blocks
    }


@pytest.mark.parametrize(
    ("crs", "pixel", "middle"),
    [
        ("EPSG:4326", 0.001, OCEAN),
        ("EPSG:4326", 0.05, OCEAN),
        ("ESRI:54009", 1_000, OCEAN),
        ("EPSG:32624", 100, OCEAN),
        ("EPSG:32660", 1_000, (180.0, 30.0)),
    ],
)
def test_any_projection_and_pixel_keeps_the_total(tmp_path, crs, pixel, middle):
    values = np.random.default_rng(1).exponential(0.3, (90, 110))
    blocks = blocks_after(write_raster(tmp_path / "a.tif", values, crs, pixel, middle))
    assert sum(block.sum() for block in blocks.values()) == pytest.approx(values.sum(), abs=1)


def test_people_land_where_the_file_has_them(tmp_path):
    values = np.zeros((101, 101))
    values[50, 50] = 5_000
    block = blocks_after(write_raster(tmp_path / "a.tif", values, "ESRI:54009", 100))[-41, 40]
    assert np.unravel_index(block.argmax(), block.shape) == pytest.approx((0.6 * 120, 0.6 * 120), abs=1)


def test_coarse_pixels_are_spread_over_their_cells(tmp_path):
    block = blocks_after(write_raster(tmp_path / "a.tif", [[14_400.0]], pixel=0.1, middle=(-40.45, 40.55)))[
        -41, 40
    ]
    assert (block[60:72, 60:72] == 100).all()


@pytest.mark.parametrize(("hole", "profile"), [(-200, {"nodata": -200}), (np.nan, {}), (-99_999, {})])
def test_the_built_in_people_stay_where_the_file_has_no_data(tmp_path, hole, profile):
    values = np.full((12, 12), 7.0)
    values[:, 6:] = hole
    block = blocks_after(
        write_raster(tmp_path / "a.tif", values, pixel=1 / 120, middle=(2.35, 48.85), **profile)
    )[2, 48]
    expected = population.block(2, 48).copy()
    expected[96:108, 36:42] = 7
    np.testing.assert_array_equal(block, expected)


def test_a_second_file_adds_to_the_first(tmp_path):
    world = World()
    blocks_after(write_raster(tmp_path / "a.tif", [[100.0]]), world)
    assert (
        blocks_after(write_raster(tmp_path / "b.tif", [[50.0]], middle=(-40.2, 40.2)), world)[-41, 40].sum()
        == 150
    )


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones((4, 4, 3)), {}, "3 bands"),
        (np.ones((4, 4)), {"crs": None}, "where on Earth"),
        (np.zeros((4, 4)), {}, "no people"),
        (np.full((4, 4), 1e9), {}, "Is it of people"),
        (np.ones((80, 100)), {"pixel": 1.0}, "too large"),
    ],
)
def test_a_wrong_raster_is_refused_by_name(tmp_path, values, options, message):
    with pytest.raises(Refusal, match=f"a.tif.*{message}"):
        importer.import_population(World(), write_raster(tmp_path / "a.tif", values, **options))


@pytest.mark.parametrize("kept", [0, 6, 2_000])
def test_a_damaged_file_is_refused_by_name(tmp_path, kept):
    path = write_raster(tmp_path / "a.tif", np.ones((100, 100)))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(Refusal, match=r"a\.tif is damaged"):
        importer.import_population(World(), path)


def test_ridership_follows_the_grid(tmp_path):
    spawned = []
    for people in (0.01, 1_000, 3_000):
        with generate("corridors", seed=1, lines=1) as game:
            places = np.array([(each.lon, each.lat) for each in game.world.stations.values()]) / 1e7
            middle, size = (places.min(0) + places.max(0)) / 2, (np.ptp(places, axis=0) + 1) * 120
            values = np.full(size[::-1].astype(int), people)
            import_population(
                game, write_raster(tmp_path / "a.tif", values, pixel=1 / 120, middle=tuple(middle))
            )
            spawned.append(game.simulate("3h", demand=1)["pax_spawned"])
    assert spawned[0] < 0.01 * spawned[1]
    assert spawned[2] / spawned[1] == pytest.approx(3, rel=0.25)


@pytest.mark.parametrize(
    "name", ["belgium_ghspop_1km", "pearl_river_delta_ghspop_1km", "west_flanders_pop_100m"]
)
def test_real_grids_keep_their_totals(name):
    path = shared(f"data/population/{name}.tif")
    with rasterio.open(path) as file, Game.new() as game:
        assert import_population(game, path).people == pytest.approx(
            file.read(1, masked=True).sum(dtype=float), abs=20
        )
