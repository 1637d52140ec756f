import pytest

from game.core.errors import Refusal
from game.formats.times import parse_time_of_day


def test_a_point_separates_hours_and_minutes_unless_it_may_be_a_fraction_of_a_day():
    assert [parse_time_of_day(text) for text in ("8.30", "00.25", "0:25")] == [30_600, 1_500, 1_500]
    with pytest.raises(Refusal, match="fraction of a day"):
        parse_time_of_day("0.25")
