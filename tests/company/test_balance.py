"""What a first line earns, as the tools build it with their defaults and access by bicycle."""

import pytest

from game.api.railway import Railway
from game.company.money import STARTING_CASH_CENTS


def first_day(lat, lon, north, east, stations, catchment_m=2_000):
    """A straight metro on the ground: its price, those aboard at 08:00, and a Monday's profit."""
    railway = Railway.new("First", (lat, lon), catchment_m)
    with railway.game as game:
        cash = game.cash_cents
        points = [(f"Stop {at}", lat + north * at, lon + east * at) for at in range(stations)]
        railway.track(points)
        railway.line("Line 1", [points[0][0], points[-1][0]], stations - 1, "metro")
        price, cash = cash - game.cash_cents, game.cash_cents
        game.run("1h")
        aboard = game.simulation.snapshot().trains["load"].sum()
        game.run("23h")
        return price, aboard, game.cash_cents - cash


@pytest.mark.parametrize(
    "line",
    [(34.733, 135.5, -0.024, 0, 4), (48.86, 2.28, 0, 0.03, 5), (53.8, -1.61, 0, 0.03, 5)],
    ids=["Osaka", "Paris", "Leeds"],
)
def test_a_first_metro_in_a_city_is_affordable_busy_and_repaid_in_weeks(line):
    price, aboard, profit = first_day(*line)
    print(f"${price // 100:,}, {aboard} aboard, ${profit // 100:,} a day")
    assert price < STARTING_CASH_CENTS / 3
    assert aboard > 150
    assert 3 < price / profit < 28


@pytest.mark.parametrize(("north", "stations", "pays"), [(-0.014, 9, True), (-0.024, 4, False)])
def test_with_access_on_foot_a_metro_in_osaka_needs_more_and_closer_stations(north, stations, pays):
    price, aboard, profit = first_day(34.733, 135.5, north, 0, stations, catchment_m=1_000)
    print(f"${price // 100:,}, {aboard} aboard, ${profit // 100:,} a day")
    assert (profit > 0) == (aboard > 150) == pays


def test_the_same_metro_in_empty_country_loses_money():
    price, aboard, profit = first_day(57.0, -4.4, 0, 0.03, 5)
    print(f"${price // 100:,}, {aboard} aboard, ${profit // 100:,} a day")
    assert aboard == 0 and profit < 0
