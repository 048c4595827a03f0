"""Arithmetic on times, exactly as DuckDB does it. No argument here is a choice or the constant NULL."""

import datetime as dt
import functools
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from featurestore.definitions.catalog import DATE, TIMESTAMP
from featurestore.definitions.durations import DAY, Duration
from featurestore.prover.grids import ANYWHERE, MIDNIGHTS, Grid, month_span
from featurestore.prover.terms import Nulls, Op, Symbol, Term, all_of, any_of, apply, at_most, flag, make
from featurestore.prover.values import equal, function

INTERVAL = "INTERVAL"
_FLOAT_ERROR = Fraction(1, 10**14)
_ORIGIN_TIME = dt.datetime(2000, 1, 3)
_ORIGIN = apply(Symbol("origin", Nulls.NEVER, Grid(0)), type=TIMESTAMP)


def _endless(value: Term) -> Term:
    return at_most(instant(dt.datetime.max), value, -1)


INFINITY = apply(Symbol("infinity", Nulls.NEVER, MIDNIGHTS, _endless), type=TIMESTAMP)
"""Nothing moves it, and DuckDB measures no span to it."""


def is_infinite(time: Term) -> bool:
    return split(time)[0] is INFINITY


def is_literal(time: Term) -> bool:
    return split(time)[0] is _ORIGIN


def grid_of(type: str | None) -> Grid:
    return MIDNIGHTS if type == DATE else ANYWHERE


def instant(time: dt.datetime, type: str = TIMESTAMP) -> Term:
    return shift(_ORIGIN, (time - _ORIGIN_TIME) // dt.timedelta(microseconds=1), type)


def split(time: Term) -> tuple[Term, int]:
    """The time as an application, and microseconds after it."""
    return (time.args[0], time.head) if time.op is Op.SHIFT else (time, 0)


def shift(time: Term, micros: int, type: str | None = TIMESTAMP) -> Term:
    base, offset = split(time)
    offset = 0 if base is INFINITY else offset + micros
    return base if not offset and base.type == type else make(Op.SHIFT, offset, (base,), type)


def add(time: Term, length: Duration) -> Term:
    return shift(
        _add_months(time, length.months) if length.months and not is_infinite(time) else time, length.fixed_micros
    )


def truncate(time: Term, unit: Duration) -> Term:
    """The start of the period that holds the time. Weeks start on Mondays."""
    base, offset = split(time)
    grid: Grid = base.head.grid
    if base is INFINITY:
        return base
    if unit.months:
        if not offset and grid.months and grid.months % unit.months == 0:
            return shift(time, 0)
        # Adding whole periods moves the period, wherever a month's end is clipped.
        added = base.head.meaning
        if not offset and isinstance(added, Duration) and added.months % unit.months == 0:
            return add(truncate(base.args[0], unit), added)
    elif grid.step % unit.fixed_micros == 0:
        return shift(base, offset // unit.fixed_micros * unit.fixed_micros)
    return apply(_truncation(unit.months, unit.fixed_micros), shift(time, 0), type=TIMESTAMP)


@functools.cache
def _truncation(months: int, micros: int) -> Symbol:
    def brackets(start: Term) -> Term:
        end = add(start, Duration(months, 0, micros))
        return all_of(at_most(start, start.args[0]), at_most(start.args[0], end, -1))

    # Only periods that divide a year start in the same months every year.
    grid = Grid(DAY, math.gcd(months, 12)) if months else Grid(micros)
    return Symbol("truncate", Nulls.WITH_ARGUMENTS, grid, brackets)


def _add_months(time: Term, months: int) -> Term:
    base, offset = split(time)
    step, period = base.head.grid
    grid = Grid(DAY, math.gcd(period, months)) if not offset and period else Grid(math.gcd(step, offset, DAY))
    return apply(_month_addition(months, grid), shift(time, 0), type=TIMESTAMP)


@functools.cache
def _month_addition(months: int, grid: Grid) -> Symbol:
    least, most = month_span(months)

    def brackets(later: Term) -> Term:
        return all_of(at_most(later, later.args[0], most), at_most(later.args[0], later, -least))

    # Month ends are clipped, so this does not keep the order of times. It does keep their equality.
    def congruent(a: Term, b: Term) -> tuple[Term, Term]:
        return equal(a.args[0], b.args[0]), equal(a, b)

    return Symbol(f"add {months} months", Nulls.WITH_ARGUMENTS, grid, brackets, congruent, Duration(months))


@dataclass(frozen=True)
class Measure:
    """How a span counts the time from its first argument to its second."""

    unit: Fraction
    """Microseconds or, with `in_months`, months. The arguments then are starts of such periods."""
    in_months: bool = False
    rounding: Literal["", "trunc", "floor", "ceil"] = ""
    inexact: bool = False
    """It was divided by a number that a float cannot hold, so it may be a little off."""


def span(start: Term, end: Term, measure: Measure, type: str) -> Term:
    return apply(_span(measure), start, end, type=type)


@functools.cache
def _span(measure: Measure) -> Symbol:
    def congruent(a: Term, b: Term) -> tuple[Term, Term]:
        return all_of(*map(equal, a.args, b.args, strict=True)), equal(a, b)

    return Symbol("span", Nulls.WITH_ARGUMENTS, pairwise=congruent, meaning=measure)


def measure_of(value: Term) -> Measure | None:
    return value.head.meaning if value.op is Op.APPLY and isinstance(value.head.meaning, Measure) else None


def span_exceeds(value: Term, number: Fraction, or_equal: bool) -> Term:
    """That a span is greater than a number of its units."""
    measure, (start, end) = value.head.meaning, value.args
    if not measure.inexact:
        return _exceeds(measure, start, end, number, or_equal)
    units = (measure.unit * (1 + error) for error in (-_FLOAT_ERROR, _FLOAT_ERROR))
    ways = [_exceeds(replace(measure, unit=unit), start, end, number, or_equal) for unit in units]
    return any_of(all_of(*ways), all_of(any_of(*ways), flag(function(("exceeds", number, or_equal)), value)))


def _exceeds(measure: Measure, start: Term, end: Term, number: Fraction, or_equal: bool) -> Term:
    if not measure.in_months and not measure.rounding:
        return at_most(start, end, -_next_integer(number * measure.unit, or_equal))
    count = _next_integer(number, or_equal)
    if measure.in_months:
        return at_most(add(start, Duration(months=count * int(measure.unit))), end)
    rounds_down = measure.rounding == "floor" or (measure.rounding == "trunc" and count > 0)
    return at_most(start, end, -_next_integer((count if rounds_down else count - 1) * measure.unit, rounds_down))


def _next_integer(number: Fraction, or_equal: bool) -> int:
    return math.ceil(number) if or_equal else math.floor(number) + 1
