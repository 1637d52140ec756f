"""Game time against the wall clock."""

import math
from typing import NamedTuple

BATCH_S = 0.012  # the longest that a command or a snapshot should wait
_MOST_STEPS_A_BATCH = 3_600


def fitting_batch(allowed: int, steps: int, took_s: float) -> int:
    """How many steps to allow the next batch. One slow batch, as when routes refill, only halves it."""
    fitting = min(max(steps * BATCH_S / max(took_s, 1e-6), allowed / 2), 2 * allowed)
    return min(max(round(fitting), 1), _MOST_STEPS_A_BATCH)


class Pace(NamedTuple):
    """Game time was `game_s` at `wall_s`, and passes at `rate`.

    The step that ends at clock c is run as soon as game time passes c - 1, and is drawn until it reaches c.
    """

    wall_s: float
    game_s: float
    rate: float  # 0 while paused; infinite when flat out

    def game_time(self, now_s: float) -> float:
        return math.inf if math.isinf(self.rate) else self.game_s + (now_s - self.wall_s) * self.rate

    def steps_due(self, now_s: float, clock: int) -> float:
        time = self.game_time(now_s)
        return time if math.isinf(time) else max(math.ceil(time) - clock, 0)

    def wait_s(self, now_s: float, clock: int) -> float:
        """Until the next step is due."""
        return max(clock - self.game_time(now_s), 0) / self.rate if self.rate else math.inf

    def step_fraction(self, now_s: float, clock: int) -> float:
        """How much of the step that ends at `clock` should have been drawn."""
        return min(max(self.game_time(now_s) - (clock - 1), 0.0), 1.0)

    def restarted(self, now_s: float, clock: int, rate: float) -> "Pace":
        """At another rate, from the point being drawn. Any backlog of steps is forgiven."""
        return Pace(now_s, clock - 1 + self.step_fraction(now_s, clock), rate)
