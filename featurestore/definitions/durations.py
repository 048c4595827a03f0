"""Lengths of time, as headers and SQL intervals spell them."""

import re
from dataclasses import dataclass
from fractions import Fraction

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


@dataclass(frozen=True)
class Duration:
    """Kept in DuckDB's three parts, since a month has no fixed length and only whole days keep a DATE a DATE."""

    months: int = 0
    days: int = 0
    micros: int = 0

    def __add__(self, other: Duration) -> Duration:
        return Duration(self.months + other.months, self.days + other.days, self.micros + other.micros)

    def __mul__(self, factor: int) -> Duration:
        return Duration(self.months * factor, self.days * factor, self.micros * factor)

    @property
    def fixed_micros(self) -> int:
        """The length without the months."""
        return self.days * DAY + self.micros

    @property
    def sql(self) -> str:
        return f"INTERVAL '{self}'"

    def __str__(self) -> str:
        unit = next(
            name for name in ("hour", "minute", "second", "microsecond") if not self.micros % UNITS[name].micros
        )
        parts = {"month": self.months, "day": self.days, unit: self.micros // UNITS[unit].micros}
        return " ".join(f"{n} {name}{'s' * (n != 1)}" for name, n in parts.items() if n) or "0 days"


# A bare "m" is left out: people mean both minutes and months by it.
_SPELLINGS = {
    "microsecond microseconds us": Duration(micros=1),
    "millisecond milliseconds ms": Duration(micros=1000),
    "second seconds sec secs s": Duration(micros=SECOND),
    "minute minutes min mins": Duration(micros=MINUTE),
    "hour hours hr hrs h": Duration(micros=HOUR),
    "day days d": Duration(days=1),
    "week weeks w": Duration(days=7),
    "month months mon mons": Duration(months=1),
    "quarter quarters": Duration(months=3),
    "year years yr yrs y": Duration(months=12),
}
UNITS = {spelling: length for spellings, length in _SPELLINGS.items() for spelling in spellings.split()}
_PART = r"\s*(-?\d{1,15}(?:\.\d{1,6})?)\s*([a-z]+)\s*"


def parse_duration(text: str) -> Duration | None:
    """Read text such as "9 days" or "1 hour 30 minutes"."""
    if not re.fullmatch(f"(?:{_PART})+", text.lower()):
        return None
    total = Duration()
    for number, spelling in re.findall(_PART, text.lower()):
        count, unit = Fraction(number), UNITS.get(spelling)
        if unit is None or (unit.months and count.denominator > 1):
            return None
        total += unit * int(count) if count.denominator == 1 else Duration(micros=int(count * unit.fixed_micros))
    return total
