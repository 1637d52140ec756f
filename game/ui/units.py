"""Figures as the player reads them."""

from dataclasses import dataclass

from game.company.money import format_money
from game.core.units import KMH_PER_MS

_M_PER_MILE = 1_609.344
_M_PER_FOOT = 0.3048


@dataclass(frozen=True)
class Units:
    imperial: bool = False

    @property
    def speed_unit(self) -> str:
        return "mph" if self.imperial else "km/h"

    @property
    def speed_factor(self) -> float:
        """From m/s to `speed_unit`."""
        return 3_600 / _M_PER_MILE if self.imperial else KMH_PER_MS

    def speed(self, metres_per_second: float) -> str:
        return f"{metres_per_second * self.speed_factor:.0f} {self.speed_unit}"

    @property
    def long_unit(self) -> tuple[str, float]:
        """Its symbol, and its length in metres."""
        return ("mi", _M_PER_MILE) if self.imperial else ("km", 1_000.0)

    @property
    def short_unit(self) -> tuple[str, float]:
        return ("ft", _M_PER_FOOT) if self.imperial else ("m", 1.0)

    def distance(self, metres: float) -> str:
        if abs(metres) < 999.5:
            unit, unit_m = self.short_unit
            return f"{metres / unit_m:,.0f} {unit}"
        unit, unit_m = self.long_unit
        return f"{metres / unit_m:,.{0 if abs(metres / unit_m) >= 100 else 1}f} {unit}"

    @staticmethod
    def money(cents: int) -> str:
        return format_money(cents)
