"""Expressions that measure from a time of the history to a time of the spine, such as an age in hours."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, DATE, INTEGER_TYPES, MATURES_AT, TIME_TYPES
from featurestore.definitions.durations import SECOND, UNITS, Duration, parse_duration
from featurestore.definitions.sql import function_name, to_sql, unwrap
from featurestore.sweep.folds import HISTORY, SPINE
from featurestore.sweep.sides import Sides, sides_of

Step = Callable[[Any, Any], Any]
_ORIGIN = "date '1970-01-01'"
_RISING_FUNCTIONS = ("date_add", "date_trunc", "datetrunc", "epoch_ms", "last_day", "time_bucket", "timezone", "year")


class Difference(NamedTuple):
    """(spine - history) * scale. Both are times, counted in microseconds, or both are whole numbers."""

    spine: exp.Expr
    history: exp.Expr
    scale: Fraction = Fraction(1)
    unit: str | None = None
    """If set, each side is first counted in this part of the calendar."""
    steps: tuple[tuple[Step, Fraction], ...] = ()
    """How the scale is applied, which DuckDB does in floats."""

    def reaches_exactly(self, limit: Fraction | int) -> bool:
        """Whether some whole difference gives this number, with the rounding of each step."""
        whole = limit / self.scale
        value = float(limit / math.prod(step(Fraction(1), number) for step, number in self.steps))
        for step, number in self.steps:
            value = step(value, float(number))
        return whole.denominator == 1 and value == limit

    def side(self, node: exp.Expr) -> str:
        return f"date_diff('{self.unit}', {_ORIGIN}, {to_sql(node)})" if self.unit else to_sql(node)

    def counted(self, node: exp.Expr) -> str:
        """A side as a whole number."""
        return self.side(node) if self.unit else f"epoch_us({to_sql(node)})"


def difference_of(node: exp.Expr, sides: Sides) -> Difference | None:
    """An interval counts in microseconds."""
    node, name = unwrap(node), function_name(unwrap(node))
    if isinstance(node, exp.Sub):
        types = (
            {sides.type(to_sql(side)) for side in (node.left, node.right)} if _split(node.right, node.left) else {""}
        )
        return _between(node.right, node.left, "day" if types == {DATE} else None) if types <= TIME_TYPES else None
    if name in ("date_diff", "datediff") and node.expressions[0].is_string:
        part, start, end = node.expressions
        unit, times = UNITS.get(part.name.lower()), {sides.type(to_sql(side)) for side in (start, end)} <= TIME_TYPES
        # Weeks are counted between the two times, and not from a fixed start.
        return _between(start, end, part.name.lower()) if unit and unit.days != 7 and times else None
    if name == "epoch" or (isinstance(node, exp.Extract) and node.name.lower() == "epoch"):
        return _scaled(node.expression or node.expressions[0], operator.truediv, Fraction(SECOND), sides)
    if isinstance(node, exp.Div | exp.Mul) and (factor := number(node.right)) and sides.type(to_sql(node)) == "DOUBLE":
        return _scaled(node.left, operator.mul if isinstance(node, exp.Mul) else operator.truediv, factor, sides)
    if type(node) is exp.Cast and node.to.this in (exp.DType.DOUBLE, exp.DType.BIGINT, exp.DType.INT):
        exact = node.to.this is exp.DType.DOUBLE or sides.type(to_sql(node.this)) in INTEGER_TYPES
        return difference_of(node.this, sides) if exact else None
    return None


def _split(start: exp.Expr, end: exp.Expr) -> bool:
    return sorted(map(sorted, (sides_of(start), sides_of(end)))) == [[HISTORY], [SPINE]]


def _between(start: exp.Expr, end: exp.Expr, unit: str | None) -> Difference | None:
    if not _split(start, end):
        return None
    return Difference(end, start, unit=unit) if SPINE in sides_of(end) else Difference(start, end, Fraction(-1), unit)


def _scaled(node: exp.Expr, step: Step, factor: Fraction, sides: Sides) -> Difference | None:
    inner = difference_of(node, sides)
    return inner and inner._replace(scale=step(inner.scale, factor), steps=(*inner.steps, (step, factor)))


def number(node: exp.Expr) -> Fraction | None:
    node = unwrap(node)
    if isinstance(node, exp.Mul) and (left := number(node.left)) and (right := number(node.right)):
        return left * right
    return Fraction(str(node.to_py())) if node.is_number else None


def fixed_length(node: exp.Expr) -> int | None:
    """A literal interval without months, in microseconds."""
    node = unwrap(node)
    if not isinstance(node, exp.Interval) or not node.this.is_string or "." in node.name:
        return None
    length: Duration | None = parse_duration(f"{node.name} {node.text('unit')}")
    return length.fixed_micros if length and not length.months else None


def without_offset(node: exp.Expr) -> tuple[exp.Expr, int]:
    """A time, less the fixed intervals that are added to it, and their sum."""
    node = unwrap(node)
    if isinstance(node, exp.Add | exp.Sub) and (micros := fixed_length(node.right)) is not None:
        base, offset = without_offset(node.left)
        return base, offset + (micros if isinstance(node, exp.Add) else -micros)
    return node, 0


def rises_with_time(node: exp.Expr) -> bool:
    """Whether an expression of the spine never falls as as_of rises, month ends and clock changes aside."""
    node = unwrap(node)
    if isinstance(node, exp.Column):
        return node.name in (AS_OF, MATURES_AT)
    varying = [part for part in node.iter_expressions() if sides_of(part)]
    if len(varying) != 1 or not rises_with_time(varying[0]):
        return False
    if isinstance(node, exp.Cast):
        return node.to.this in exp.DataType.TEMPORAL_TYPES and node.to.this not in (exp.DType.TIME, exp.DType.TIMETZ)
    subtracts_from_it = isinstance(node, exp.Sub) and varying[0] is node.left
    return subtracts_from_it or isinstance(node, exp.Add | exp.AtTimeZone) or function_name(node) in _RISING_FUNCTIONS
