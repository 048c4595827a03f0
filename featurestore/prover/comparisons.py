"""Comparisons, and the typing that CASE and its kin give their branches."""

import datetime as dt
from collections.abc import Callable, Sequence
from fractions import Fraction

from featurestore.definitions.catalog import (
    BOOLEAN,
    DATE,
    INTEGER_TYPES,
    TIME_TYPES,
    TIMESTAMP,
    UNTYPED,
    VARCHAR,
    is_number,
)
from featurestore.definitions.durations import DAY, Duration
from featurestore.prover.instants import INFINITY, instant, measure_of, shift, span_exceeds
from featurestore.prover.months import is_month
from featurestore.prover.periods import numbering_of
from featurestore.prover.proof import CutoffBefore, Proof, if_obliged
from featurestore.prover.ranges import range_of
from featurestore.prover.terms import FALSE, NULL, TRUE, Nulls, Term, all_of, any_of, at_most, flag, negate
from featurestore.prover.values import (
    constant_value,
    equal,
    function,
    holds,
    is_false,
    is_true,
    leaves,
    map_cases,
    truth,
)
from featurestore.prover.worlds import Both, each, opaque, shared

_SENTINELS_FROM = dt.datetime(2050, 1, 1)


def negated(value: Both) -> Both:
    return each(lambda term: truth(is_false(term), is_true(term)), value)


def less(proof: Proof, a: Both, b: Both) -> Both:
    a, b = _with_literal_times(proof, [a, b])
    if {a.type, b.type} <= TIME_TYPES or has_span(a) or has_span(b) or (has_period(a) and has_period(b)):
        return _compare(_less, a, b)
    return opaque("<", a, b, nulls=Nulls.WITH_ARGUMENTS_OR_ALONE, type=BOOLEAN)


def equals(proof: Proof, a: Both, b: Both) -> Both:
    a, b = _with_literal_times(proof, [a, b])
    if has_span(a) or has_span(b):
        return _compare(_neither_less, a, b)
    if compared_exactly(a.type, b.type):
        return _compare(equal, a, b)
    return opaque("=", a, b, nulls=Nulls.WITH_ARGUMENTS_OR_ALONE, type=BOOLEAN)


def compared_exactly(a: str | None, b: str | None) -> bool:
    """Whether `=` holds only between one value and itself. Across types it may not: '01' = 1 = '1'."""
    plain = a in (VARCHAR, BOOLEAN, "UUID", UNTYPED) or is_number(a or "")
    return (a == b and plain) or {a, b} <= TIME_TYPES or {a, b} <= INTEGER_TYPES


def has_span(value: Both) -> bool:
    return any(map(measure_of, leaves(value.real)))


def has_period(value: Both) -> bool:
    return any(numbering_of(leaf) or is_month(leaf) for leaf in leaves(value.real))


def _compare(rule: Callable[[Term, Term], Term], a: Both, b: Both) -> Both:
    return each(lambda x, y: truth(holds(rule, x, y), holds(lambda p, q: negate(rule(p, q)), x, y)), a, b)


def _neither_less(a: Term, b: Term) -> Term:
    return all_of(negate(_less(a, b)), negate(_less(b, a)))


def _less(a: Term, b: Term) -> Term:
    alike = (numbering_of(a) and numbering_of(a) == numbering_of(b)) or (is_month(a) and is_month(b))
    if alike or {a.type, b.type} <= TIME_TYPES:
        return at_most(a, b, -1)
    first, second = _number(a), _number(b)
    if first is not None and second is not None:
        return TRUE if first < second else FALSE
    if first is not None and measure_of(b):
        return span_exceeds(b, first, or_equal=False)
    if second is not None and measure_of(a):
        return negate(span_exceeds(a, second, or_equal=True))
    measure, unknown = measure_of(a), flag(function("<"), a, b)
    if measure and measure == measure_of(b) and a.args[0] is b.args[0] and not measure.rounding:
        return at_most(a.args[1], b.args[1], -1)
    if measure and (numbers := range_of(b)):
        surely, perhaps = (negate(span_exceeds(a, Fraction(end), or_equal=True)) for end in numbers[:2])
    elif measure_of(b) and (numbers := range_of(a)):
        perhaps, surely = (span_exceeds(b, Fraction(end), or_equal=False) for end in numbers[:2])
    else:
        return unknown
    return any_of(surely, all_of(perhaps, unknown))


def _number(term: Term) -> Fraction | None:
    """A literal as a count of a span's units. An interval's are microseconds."""
    value = constant_value(term)
    if isinstance(value, Duration):
        return None if value.months else Fraction(value.fixed_micros)
    return Fraction(value) if isinstance(value, int | Fraction) else None


def literal_time(proof: Proof, text: str, type: str) -> Term | None:
    """The time that a plain literal names. One far in the future is taken to mean "never"."""
    endless = text.lower() == "infinity"
    try:
        time = dt.datetime.max if endless else dt.datetime.fromisoformat(text)
    except ValueError:
        return None
    if time.tzinfo or not (endless or text[4:5] == text[7:8] == "-"):
        return None
    start = dt.datetime.combine(time, dt.time()) if type == DATE else time
    term = shift(INFINITY, 0, type) if endless else instant(start, type)
    if time >= _SENTINELS_FROM:
        proof.assume(if_obliged(CutoffBefore(f"{time:%Y-%m-%d}"), at_most(proof.cutoff, instant(start), -365 * DAY)))
    return term


def _with_literal_times(proof: Proof, values: Sequence[Both]) -> list[Both]:
    """Beside a time, a bare string is a time of that type."""
    types = {value.type for value in values} & TIME_TYPES
    type = DATE if types == {DATE} else TIMESTAMP

    def typed(value: Both) -> Both:
        text = constant_value(value.real)
        term = literal_time(proof, text, type) if isinstance(text, str) and value.agreed else None
        return shared(term) if term else value

    return [typed(value) for value in values] if types else list(values)


def of_one_type(proof: Proof, values: Sequence[Both]) -> list[Both]:
    """The values as DuckDB casts them when they are the branches of one expression."""
    values = _with_literal_times(proof, values)
    present = [value for value in values if value.real is not NULL]
    types = {value.type for value in present}
    if types <= TIME_TYPES and len(types) > 1:
        return [each(lambda term: map_cases(lambda leaf: shift(leaf, 0), term), value) for value in values]
    # A whole number keeps its worth, whatever its type, and leaves the one other branch as it is.
    numbers = (
        []
        if types & {*TIME_TYPES, BOOLEAN}
        else [v for v in present if v.agreed and isinstance(constant_value(v.real), int)]
    )
    if len(present) - len(numbers) < 2 or types <= INTEGER_TYPES or (len(types) == 1 and None not in types):
        return values
    # A cast that is not known must not let two branches pass for one.
    cast = object()
    return [v if v.real is NULL or v in numbers else opaque(cast, v, nulls=Nulls.WITH_ARGUMENTS) for v in values]
