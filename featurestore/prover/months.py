"""`month(t)`, which says when only together with the year, and the ways in which the two are put together."""

from fractions import Fraction

from featurestore.definitions.catalog import DATE, TIME_TYPES
from featurestore.definitions.durations import UNITS
from featurestore.prover.instants import Measure, shift, span, truncate
from featurestore.prover.periods import numbering_of, of_unit
from featurestore.prover.terms import TRUE, Nulls, Op, Symbol, Term, all_of, apply, at_most, equivalent, implies
from featurestore.prover.values import constant_value, equal

_YEARS, _MONTHS = (Measure(Fraction(months), in_months=True) for months in (12, 1))
_YEAR, _MONTH_INDEX = ("year",), (("year and month", 12),)


def _start(month: Term, unit: str) -> Term:
    return shift(truncate(month.args[0], UNITS[unit]), 0)


def _in_order_within_a_year(a: Term, b: Term) -> tuple[Term, Term]:
    in_order = (equivalent(at_most(_start(x, "month"), _start(y, "month")), at_most(x, y)) for x, y in ((a, b), (b, a)))
    return TRUE, implies(equal(_start(a, "year"), _start(b, "year")), all_of(*in_order))


_MONTH = Symbol("month", Nulls.WITH_ARGUMENTS_OR_ALONE, pairwise=_in_order_within_a_year)


def month(time: Term) -> Term | None:
    return apply(_MONTH, shift(time, 0), type="BIGINT") if time.type in TIME_TYPES else None


def is_month(value: Term) -> bool:
    return value.op is Op.APPLY and value.head is _MONTH


def first_day(year: Term, month: Term, day: Term) -> Term | None:
    """`make_date`, for the first day of a time's month or year."""
    if _steps(year) != _YEAR or constant_value(day) != 1:
        return None
    if is_month(month) and _start(month, "year") is year.args[0]:
        return shift(_start(month, "month"), 0, DATE)
    return shift(year.args[0], 0, DATE) if constant_value(month) == 1 else None


def plus(a: Term, b: Term, sign: int) -> Term | None:
    """A sum or a difference that numbers months, or that counts the months or the years between two times."""
    if sign < 0 and _steps(a) == _steps(b) and _steps(a) in (_YEAR, _MONTH_INDEX):
        return span(b.args[0], a.args[0], _YEARS if _steps(a) == _YEAR else _MONTHS, "BIGINT")
    # A year times twelve or more leaves room for the month.
    for factor in (12, 100) if sign > 0 and is_month(b) else ():
        if _steps(a) == ("year", 0, "BIGINT", ("*", factor)) and _start(b, "year") is a.args[0]:
            return of_unit(b.args[0], "month", "BIGINT", ("year and month", factor))
    # (year(x) - year(y)) * 12 + month(x) - month(y), with or without brackets around the months.
    parts = (a, *_operands(b, "-")) if sign > 0 else (*_operands(a, "+"), b)
    if len(parts) != 3 or not (is_month(parts[1]) and is_month(parts[2])):
        return None
    factors, (later, earlier) = _operands(parts[0], "*"), parts[1:]
    years = span(_start(earlier, "year"), _start(later, "year"), _YEARS, "BIGINT")
    if years in factors and 12 in map(constant_value, factors):
        return span(_start(earlier, "month"), _start(later, "month"), _MONTHS, "BIGINT")
    return None


def _steps(value: Term) -> object:
    numbering = numbering_of(value)
    return numbering.steps if numbering and value.op is Op.APPLY else None


def _operands(value: Term, operator: str) -> tuple[Term, ...]:
    return value.args if value.op is Op.APPLY and value.head.name == operator else ()
