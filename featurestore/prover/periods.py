"""Numbers and names for periods, such as `year(t)`, `floor(days / 7)` or `strftime(t, '%Y-%m')`.

Each never falls as time goes on, so an earlier one is of an earlier time. A number is whole, and the solver takes it at
its worth. Text it takes by its order, which is that of time in the years 1 to 9999.
"""

import functools
import re
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import NamedTuple

from featurestore.definitions.catalog import INTEGER_TYPES, TIME_TYPES, VARCHAR
from featurestore.definitions.durations import UNITS
from featurestore.prover.instants import is_literal, measure_of, shift, split, truncate
from featurestore.prover.terms import TRUE, Nulls, Op, Symbol, Term, all_of, apply, at_most, equivalent, implies
from featurestore.prover.values import constant_value

_LARGEST_PART_FIRST = re.compile(r"%Y([-/]?%m([-/]?%d([ T]?%H(:?%M(:?%S)?)?)?)?)?")
_SMALLEST_UNIT = {"Y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}


class Numbering(NamedTuple):
    steps: tuple[Hashable, ...]
    """What is done to the time."""
    rises: bool


def numbering_of(value: Term) -> Numbering | None:
    base = split(value)[0]
    return base.head.meaning if base.op is Op.APPLY and isinstance(base.head.meaning, Numbering) else None


@functools.lru_cache(maxsize=2**12)
def _symbol(steps: tuple[Hashable, ...], rises: bool) -> Symbol:
    """If it `rises`, no two of its arguments share a value."""
    follows = equivalent if rises else implies

    def keeps_order(a: Term, b: Term) -> tuple[Term, Term]:
        return TRUE, all_of(*(follows(at_most(x.args[0], y.args[0]), at_most(x, y)) for x, y in ((a, b), (b, a))))

    return Symbol("period", Nulls.WITH_ARGUMENTS_OR_ALONE, pairwise=keeps_order, meaning=Numbering(steps, rises))


def _period(time: Term, type: str | None, *steps: Hashable, rises: bool = False) -> Term | None:
    return apply(_symbol(steps, rises), shift(time, 0), type=type) if time.type in TIME_TYPES else None


def _then(value: Term, type: str | None, step: Hashable) -> Term | None:
    """One more step that keeps the order and gives a whole number, after a period or a span from a fixed time."""
    base, offset = split(value)
    if (numbering := numbering_of(value)) and value.type != VARCHAR:
        return _period(base.args[0], type, *numbering.steps, offset, value.type, step)
    if (measure := measure_of(value)) and value.type != "INTERVAL" and is_literal(value.args[0]):
        return _period(value.args[1], type, split(value.args[0])[1], measure, value.type, step)
    return None


def whole(value: Term, type: str) -> Term | None:
    """A cast to an integer."""
    numbering = numbering_of(value)
    if numbering and value.type == VARCHAR:
        only_digits = str(numbering.steps[0]).replace("%", "").isalpha() and "T" not in str(numbering.steps[0])
        start = split(value)[0].args[0]
        return _period(start, type, *numbering.steps, "as a number", rises=True) if only_digits else None
    return shift(value, 0, type) if numbering else _then(value, type, "rounded")


def plus(a: Term, b: Term, sign: int) -> Term | None:
    count = constant_value(b)
    return shift(a, sign * count, a.type) if numbering_of(a) and a.type != VARCHAR and isinstance(count, int) else None


def times(value: Term, factor: Term) -> Term | None:
    count = constant_value(factor)
    positive = isinstance(count, int) and count > 0
    return _then(value, value.type, ("*", count)) if positive and numbering_of(value) else None


def quotient(value: Term, divisor: Term) -> Term | None:
    count = constant_value(divisor)
    positive = isinstance(count, int | Fraction) and count > 0 and divisor.type in INTEGER_TYPES
    return _then(value, "BIGINT", ("//", count)) if positive and value.type in INTEGER_TYPES else None


def of_unit(time: Term, unit: str, type: str, name: Hashable, rises: bool = True) -> Term | None:
    """A period that is the same all through the unit and, if it `rises`, is another in the next."""
    return _period(truncate(time, UNITS[unit]), type, name, rises=rises) if time.type in TIME_TYPES else None


def _formatted(time: Term, pattern: Term) -> Term | None:
    text = constant_value(pattern)
    if not isinstance(text, str) or not _LARGEST_PART_FIRST.fullmatch(text):
        return None
    return of_unit(time, _SMALLEST_UNIT[text[-1]], VARCHAR, text)


def _of_time(name: str, unit: str, rises: bool) -> Callable[[Term], Term | None]:
    return lambda time: of_unit(time, unit, "BIGINT", name, rises)


def rounded(value: Term, how: str = "round") -> Term | None:
    return _then(value, "DOUBLE", how) if value.type == "DOUBLE" else None


RULES: dict[str, tuple[Callable[..., Term | None], int]] = {
    "year": (_of_time("year", "year", rises=True), 1),
    "yearweek": (_of_time("yearweek", "week", rises=True), 1),
    "isoyear": (_of_time("isoyear", "week", rises=False), 1),
    **{name: (_of_time(name, "microsecond", rises=False), 1) for name in ("epoch_ms", "epoch_us")},
    "round": (rounded, 1),
    "strftime": (_formatted, 2),
}
