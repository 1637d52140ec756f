"""What the accounts measure, and the form in which they are read."""

from typing import Literal, NamedTuple

from game.core.records import Array

LOAN_LIMIT_CENTS = 10_000_000 * 100
INTEREST_PERCENT = 2  # a week

# Money is signed: what comes in is positive. `riders` counts boardings.
ENTITY_MEASURES = ("riders", "rider_metres", "fares", "refunds", "running", "upkeep")
OPERATING = ("fares", "refunds", "running", "train_upkeep", "station_upkeep", "track_upkeep", "interest")
CAPITAL = ("construction", "trains", "loans", "capital")
COMPANY_MEASURES = ("riders", "rider_metres", *OPERATING, *CAPITAL)

Book = Literal["company", "line", "train", "station"]


class History(NamedTuple):
    ids: list[int]
    measures: tuple[str, ...]
    starts: Array  # the clock time at which each period starts, oldest first; the last is still going on
    amounts: Array  # int64, by id, period and measure

    def of(self, measure: str) -> Array:
        return self.amounts[:, :, self.measures.index(measure)]

    def profit(self) -> Array:
        """Operating profit by id and period."""
        operating = [name in OPERATING or name == "upkeep" for name in self.measures]
        return self.amounts[:, :, operating].sum(axis=2)


def daily_interest(loan_cents: int) -> int:
    return loan_cents * INTEREST_PERCENT // 100 // 7
