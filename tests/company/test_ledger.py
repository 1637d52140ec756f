import random
from collections import Counter

import pytest

from game.company.ledger import FEEDS_AN_HOUR, PERIOD_HOURS, PERIODS, UNASSIGNED, Ledger


@pytest.mark.parametrize("seed", range(3))
def test_every_series_matches_a_plain_list_of_all_postings(seed):
    rng, postings, ids = random.Random(seed), [], [UNASSIGNED, 5, 6, 13]
    ledger = Ledger(("cents",), (5, 3, 2, 2), hour=rng.randrange(30))
    for _ in range(400):
        key, cents = rng.choice(ids), rng.randrange(-500, 500)
        ledger.post(ledger.rows([key]), "cents", cents)
        postings.append((ledger.hour, key, cents))
        ledger.advance(ledger.hour + rng.choice([0, 0, 1, 1, 1, 7, 24, 300]))
        ledger.feed(rng.randrange(FEEDS_AN_HOUR))
        period = rng.choice(PERIODS)
        expected = Counter()
        for hour, key, cents in postings:
            expected[key, hour - hour % PERIOD_HOURS[period]] += cents
        starts, amounts = ledger.series([*ids, 99], period)
        assert amounts[:, :, 0].tolist() == [[expected[key, start] for start in starts] for key in [*ids, 99]]
    assert ledger.hour > 52 * 168


def test_history_takes_the_same_room_after_years_and_closed_accounts_keep_their_money():
    ledger = Ledger(("cents",), (5, 3, 2, 2), hour=0)
    ledger.rows([1])
    size = ledger.export_state("test")["test.amounts"].size
    for key in range(2, 120):
        ledger.post(ledger.rows([1, key]), "cents", 10)
        ledger.advance(ledger.hour + 168)
        ledger.close_accounts({1})
    assert ledger.export_state("test")["test.amounts"].size == size
    assert ledger.series([UNASSIGNED, 1], "all")[1].ravel().tolist() == [1_180, 1_180]
