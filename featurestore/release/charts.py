"""Where things go in the packet's drawings. The template draws them, so that all text passes through its escaping."""

import datetime as dt
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

_TICKS = 5


@dataclass(frozen=True)
class Axis:
    """From the first tick to the last, over the pixels from `start` to `end`."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def over(cls, values: Iterable[float | None], start: float, end: float) -> Axis:
        present = [value for value in values if value is not None] or [0.0]
        least, most = min(present), max(present)
        rough = (most - least or abs(most) or 1) / _TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough * 0.999)
        first = math.floor(least / step + 1e-9)
        last = max(math.ceil(most / step - 1e-9), first + 1)
        return cls([float(f"{place * step:.12g}") for place in range(first, last + 1)], start, end)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def calendar_axis(calendar: dict[str, Any], start: float, end: float) -> Axis:
    """In days, from the first split's start to the end of the last or of the data."""
    days = [day_number(day) for days in (*calendar["splits"].values(), [calendar["data_through"]]) for day in days]
    return Axis([min(days), max(days) + 1], start, end)


def day_number(day: str) -> int:
    return dt.date.fromisoformat(day).toordinal()
