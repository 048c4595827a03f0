"""Where a time can fall. Two dates that differ, differ by a whole day: this is the arithmetic of that."""

import functools
import math
from typing import NamedTuple

from featurestore.definitions.durations import DAY


class Grid(NamedTuple):
    """A multiple of `step` microseconds from Monday 2000-01-03. With `months`, also the start of such a period."""

    step: int
    months: int = 0


ANYWHERE = Grid(1)
MIDNIGHTS = Grid(DAY)


def tighten(a: Grid, b: Grid, difference: int) -> int:
    """The greatest that x - y can be, if it is at most `difference` with x and y on these grids."""
    if a is ANYWHERE or b is ANYWHERE:
        return difference
    step, gap = _common(a, b)
    if -gap < difference < gap:
        return 0 if difference >= 0 else -gap
    return difference // step * step


@functools.cache
def _common(a: Grid, b: Grid) -> tuple[int, int]:
    months = math.gcd(a.months, b.months) if a.months and b.months else 0
    return math.gcd(a.step, b.step) or 1, month_span(months)[0]


def month_span(months: int) -> tuple[int, int]:
    """The least and the most microseconds that adding this many months can add."""
    if months < 0:
        least, most = month_span(-months)
        return -most, -least
    years, rest = divmod(months, 12)
    return (365 * years + 28 * rest) * DAY, (366 * years + 31 * rest) * DAY
