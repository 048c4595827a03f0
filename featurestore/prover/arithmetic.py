"""The operators and functions whose effect on a time is understood. For other operands they are opaque."""

import datetime as dt
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Literal

from featurestore.definitions.catalog import DATE, INTEGER_TYPES, TIME_TYPES, TIMESTAMP
from featurestore.definitions.durations import DAY, SECOND, UNITS, Duration
from featurestore.prover import months, periods, ranges
from featurestore.prover.comparisons import has_period, has_span
from featurestore.prover.instants import INTERVAL, Measure, add, instant, is_infinite, measure_of, shift, span, truncate
from featurestore.prover.terms import NULL, Nulls, Op, Term, apply
from featurestore.prover.values import constant, constant_value, function, leaves, map_cases
from featurestore.prover.worlds import Both, computed, each, opaque, shared

_EPOCH = instant(dt.datetime(1970, 1, 1))
_A_DAY, _A_MONTH = Duration(days=1), Duration(months=1)
Rule = Callable[..., Term | None]


def understood(name: str, arguments: list[Both]) -> Both | None:
    """The value of a call, if it is one that can move or measure a time."""
    rule, count = _RULES.get(name, (None, 0))
    if rule is None or len(arguments) != count:
        return None
    type = _result_type(name, arguments)
    # Of lists, `+` is concatenation, which passes over a NULL.
    may_be_lists = name == "+" and all(not value.type or value.type.endswith("]") for value in arguments)
    nulls = Nulls.ANY_TIME if may_be_lists else Nulls.WITH_ARGUMENTS_OR_ALONE
    timely = any(
        value.type in TIME_TYPES or value.type == INTERVAL or has_span(value) or has_period(value)
        for value in arguments
    )
    if not timely and any(value.real.op is Op.CHOICE or not value.agreed for value in arguments):
        return opaque(name, *arguments, nulls=nulls, type=type)

    def of_leaves(*terms: Term) -> Term:
        exact = rule(*terms)
        if exact and any(map(is_infinite, terms)) and not is_infinite(exact):
            return apply(function(name, nulls), *terms, type=exact.type)
        return exact or apply(function(name, nulls), *terms, type=type)

    # The solver itself knows that equal times stay equal, so only other results have to record it.
    result = each(lambda *terms: map_cases(of_leaves, *terms), *arguments)
    return result if result.type in TIME_TYPES else computed(lambda *terms: map_cases(of_leaves, *terms), *arguments)


def _result_type(name: str, arguments: list[Both]) -> str | None:
    """None unless it is certain: a DATE plus what may be a number or an interval may be a DATE or not."""
    types = {value.type for value in arguments}
    if name == "make_date":
        return DATE
    if name not in ("+", "-", "*", "date_add"):
        return None
    if types <= INTEGER_TYPES:
        return "HUGEINT"
    if name == "*":
        return INTERVAL if INTERVAL in types else None
    if DATE in types and types & INTEGER_TYPES:
        return DATE
    has_time_of_day = name != "-" and types & (TIME_TYPES - {DATE})
    return TIMESTAMP if has_time_of_day or (INTERVAL in types and types & TIME_TYPES) else None


def _literal(value: int | Duration) -> Term:
    return constant(value, INTERVAL if isinstance(value, Duration) else "INTEGER")


def _plus(a: Term, b: Term, sign: int = 1) -> Term | None:
    first, second = constant_value(a), constant_value(b)
    if isinstance(first, int | Duration) and isinstance(second, int | Duration) and type(first) is type(second):
        return _literal(first + second * sign)  # type: ignore[operator]
    if a.type in TIME_TYPES and isinstance(second, Duration):
        return add(a, second * sign)
    if a.type == DATE and isinstance(second, int):
        return shift(a, sign * second * DAY, DATE)
    measure = _exact_measure(a)
    if measure and not measure.inexact and isinstance(second, int) and measure.unit.denominator == 1:
        return span(a.args[0], shift(a.args[1], sign * second * int(measure.unit)), measure, a.type or "")
    if sign > 0 and first is not None and second is None:
        return _plus(b, a)
    return periods.plus(a, b, sign) or ranges.plus(a, b, sign) or months.plus(a, b, sign)


def _minus(a: Term, b: Term) -> Term | None:
    if {a.type, b.type} == {DATE}:
        return span(b, a, Measure(Fraction(DAY)), "BIGINT")
    if {a.type, b.type} <= TIME_TYPES:
        return span(b, a, Measure(Fraction(1)), INTERVAL)
    # Intervals are subtracted part by part, which leaves other days and hours than a difference of times has.
    if (measure := _exact_measure(a)) and measure == measure_of(b) and a.args[0] is b.args[0] and a.type != INTERVAL:
        return span(b.args[1], a.args[1], measure, a.type or "")
    return _plus(a, b, sign=-1)


def _times(a: Term, b: Term) -> Term | None:
    first, second = constant_value(a), constant_value(b)
    if isinstance(first, int | Duration) and isinstance(second, int):
        return _literal(first * second)
    if isinstance(first, int) and isinstance(second, Duration):
        return _literal(second * first)
    return periods.times(a, b) or periods.times(b, a) or ranges.times(a, b) or ranges.times(b, a)


def _divided(a: Term, b: Term) -> Term | None:
    measure, divisor = _exact_measure(a), constant_value(b)
    if measure and a.type != INTERVAL and isinstance(divisor, int | Fraction) and divisor > 0:
        scaled = replace(measure, unit=measure.unit * divisor, inexact=measure.inexact or float(divisor) != divisor)
        return span(a.args[0], a.args[1], scaled, "DOUBLE")
    return None


def _quotient(a: Term, b: Term) -> Term | None:
    whole = {a.type, b.type} <= INTEGER_TYPES
    return periods.quotient(a, b) or (
        _rounded(exact, "trunc", "BIGINT") if whole and (exact := _divided(a, b)) else None
    )


def _rounding(name: Literal["trunc", "floor", "ceil"]) -> Rule:
    return lambda value: (
        periods.rounded(value, name) or (_rounded(value, name, "DOUBLE") if value.type == "DOUBLE" else None)
    )


def _rounded(value: Term, how: Literal["trunc", "floor", "ceil"], type: str) -> Term | None:
    measure = _exact_measure(value)
    return span(value.args[0], value.args[1], replace(measure, rounding=how), type) if measure else None


def _whole_days(length: Term) -> Term | None:
    if length.type != INTERVAL or not measure_of(length):
        return None
    return span(length.args[0], length.args[1], Measure(Fraction(DAY), rounding="trunc"), "BIGINT")


def _exact_measure(term: Term) -> Measure | None:
    measure = measure_of(term)
    return measure if measure and not measure.in_months and not measure.rounding else None


def _unit(part: Term) -> Duration | None:
    name = constant_value(part)
    return UNITS.get(name.lower()) if isinstance(name, str) else None


def _date_trunc(part: Term, time: Term) -> Term | None:
    unit = _unit(part)
    return truncate(time, unit) if unit and time.type in TIME_TYPES else None


def _time_bucket(width: Term, time: Term) -> Term | None:
    length = constant_value(width)
    if not isinstance(length, Duration) or time.type not in TIME_TYPES or (length.months and length.fixed_micros):
        return None
    if length.months + length.fixed_micros <= 0 or (time.type == DATE and length.micros):
        return None
    return shift(truncate(time, length), 0, time.type)


def _date_diff(part: Term, start: Term, end: Term) -> Term | None:
    unit = _unit(part)
    if not unit or not {start.type, end.type} <= TIME_TYPES:
        return None
    if unit.days == 7:  # Unlike the other parts, it counts whole weeks between the days and not Mondays passed.
        measure, unit = Measure(Fraction(7 * DAY), rounding="trunc"), _A_DAY
    else:
        measure = Measure(Fraction(unit.months or unit.fixed_micros), in_months=bool(unit.months))
    return span(truncate(start, unit), truncate(end, unit), measure, "BIGINT")


def _date_sub(part: Term, start: Term, end: Term) -> Term | None:
    unit = _unit(part)
    if not unit or unit.months or not {start.type, end.type} <= TIME_TYPES:
        return None
    return span(start, end, Measure(Fraction(unit.fixed_micros), rounding="trunc"), "BIGINT")


def _epoch(value: Term) -> Term | None:
    if value.type == INTERVAL and measure_of(value):
        return span(value.args[0], value.args[1], Measure(Fraction(SECOND)), "DOUBLE")
    return span(_EPOCH, value, Measure(Fraction(SECOND)), "DOUBLE") if value.type in TIME_TYPES else None


def _last_day(time: Term) -> Term | None:
    return (
        shift(add(truncate(time, _A_MONTH), _A_MONTH), -DAY, DATE)
        if time.type in TIME_TYPES and not is_infinite(time)
        else None
    )


def as_time(value: Both, type: str) -> Both:
    """A cast from one type of time to another."""

    def cast(time: Term) -> Term:
        return shift(truncate(time, _A_DAY) if type == DATE else time, 0, type)

    return each(lambda term: map_cases(cast, term), value)


def as_whole_number(value: Both, type: str, otherwise: Both) -> Both:
    """A cast to an integer, which is `otherwise` unless it numbers periods."""
    cases = [leaf for term in value for leaf in leaves(term) if leaf is not NULL]
    if not all(periods.whole(leaf, type) for leaf in cases):
        return otherwise
    return computed(lambda term: map_cases(lambda leaf: periods.whole(leaf, type) or NULL, term), value)


def length_of(count: Both, length: Callable[[object], Duration | None]) -> Both | None:
    """An interval, if its count lies in a range, or is one of some literals that each give one."""
    if count.agreed and (unit := length(1)) and (interval := ranges.times(count.real, constant(unit, INTERVAL))):
        return shared(interval)
    lengths = {leaf: length(constant_value(leaf)) for leaf in leaves(count.real) if leaf is not NULL}
    if not count.agreed or not lengths or any(found is None for found in lengths.values()):
        return None
    return each(lambda term: map_cases(lambda leaf: constant(lengths[leaf], INTERVAL), term), count)


_RULES: dict[str, tuple[Rule, int]] = {
    "+": (_plus, 2),
    "-": (_minus, 2),
    "*": (_times, 2),
    "/": (_divided, 2),
    "date_add": (_plus, 2),
    "date_trunc": (_date_trunc, 2),
    "datetrunc": (_date_trunc, 2),
    "time_bucket": (_time_bucket, 2),
    "date_diff": (_date_diff, 3),
    "datediff": (_date_diff, 3),
    "date_sub": (_date_sub, 3),
    "datesub": (_date_sub, 3),
    "epoch": (_epoch, 1),
    "last_day": (_last_day, 1),
    "//": (_quotient, 2),
    "floor": (_rounding("floor"), 1),
    "trunc": (_rounding("trunc"), 1),
    **dict.fromkeys(("ceil", "ceiling"), (_rounding("ceil"), 1)),
    "day": (_whole_days, 1),
    "make_date": (months.first_day, 3),
    "month": (months.month, 1),
    **periods.RULES,
}
