import random

import pytest

from game.build.demolition import remove
from game.build.spatial import TrackIndex
from game.world import shapes
from tests.support.building import Site


def test_a_patched_index_finds_what_a_search_of_every_track_finds():
    site, rng = Site(), random.Random(1)
    for row in range(6):
        site.lay((0, 900 * row), (1_500, 900 * row + 300), (3_000, 900 * row), stations=True)
    site.build(lambda draft: remove(draft, rng.sample(sorted(site.world.tracks), 30)))
    for index in (site.index, TrackIndex(site.world)):
        for _ in range(100):
            x, y = site.point(rng.uniform(-300, 3_300), rng.uniform(-300, 5_000))
            nearest = min(shapes.nearest_offset(track.shape, x, y)[1] for track in site.world.tracks.values())
            hit = index.nearest_track(x, y, 300)
            assert hit.distance == pytest.approx(nearest) if nearest < 300 else hit is None


def test_hidden_levels_cannot_be_picked():
    site = Site()
    site.lay((0, 0, -1), (1_000, 0, -1), tracks=1)
    assert site.index.nearest_track(*site.point(500, 0), 5)
    site.index.levels = (0, 3)
    assert site.index.nearest_track(*site.point(500, 0), 5) is None
