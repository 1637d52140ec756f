import pytest

from game.api.stations import StationFinder
from game.core.errors import Refusal
from game.world.station import Station
from game.world.world import World

NAMES = {"101": "Zürich HB", "102": "23 St", "R19": "23 St", "r19": "St John’s Wood", "": "101", "7": "東京"}
FINDER = StationFinder(
    World(Station(key, name, 0, 0, code) for key, (code, name) in enumerate(NAMES.items(), 2))
)


@pytest.mark.parametrize(
    ("text", "key"),
    [("101", 2), (" zurich  hb", 2), ("R19", 4), ("r19", 5), ("ST JOHN'S WOOD", 5), ("6", 6), ("東京", 7)],
)
def test_a_station_is_found_by_its_code_first_and_then_by_its_name_however_typed(text, key):
    assert FINDER.find(text).id == key


@pytest.mark.parametrize(
    ("text", "cause"),
    [("23 St", "2 stations match .* 102, R19"), ("Zurch HB", "mean Zürich HB"), ("", "No station")],
)
def test_an_unclear_station_is_refused_with_what_to_type_instead(text, cause):
    with pytest.raises(Refusal, match=cause):
        FINDER.find(text)
