import pytest

from game.core.clock import DAY, HOUR
from game.core.errors import Refusal
from game.formats.times import parse_time_of_day, parse_week_time


def test_a_point_separates_hours_and_minutes_unless_it_may_be_a_fraction_of_a_day():
    assert [parse_time_of_day(text) for text in ("8.30", "00.25", "0:25")] == [30_600, 1_500, 1_500]
    with pytest.raises(Refusal, match="fraction of a day"):
        parse_time_of_day("0.25")


@pytest.mark.parametrize(
    "text", ["Wed 17:30", "wednesday 5:30 pm", "Wed. 17h30", "WED, 5.30 p.m.", "we17:30:00"]
)
def test_a_day_and_time_takes_every_spelling_of_a_time_of_day(text):
    assert parse_week_time(text) == 2 * DAY + 17.5 * HOUR


@pytest.mark.parametrize("text", ["17:30", "Wed", "Wed 24:00", "W 17:30", "Wed 13:00 pm", "Wed 0.5"])
def test_what_is_not_a_day_and_time_is_refused(text):
    with pytest.raises(Refusal, match="not a day and time"):
        parse_week_time(text)
