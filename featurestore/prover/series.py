"""What is known of the elements of a list or a series, such as the offsets that a query steps back by."""

import sys
from collections.abc import Hashable, Sequence

from sqlglot import exp

from featurestore.definitions.catalog import TIME_TYPES, TIMESTAMP
from featurestore.definitions.durations import Duration
from featurestore.definitions.sql import function_name
from featurestore.prover.frames import Frame
from featurestore.prover.ranges import Range, within
from featurestore.prover.scalars import compare, conjunction, evaluate
from featurestore.prover.terms import flag
from featurestore.prover.values import choice, constant, constant_value, function, is_true
from featurestore.prover.worlds import ALWAYS, Both, each, opaque, shared

_MOST_OPTIONS = 13
_SERIES = ("range", "generate_series")


def one_of(options: Sequence[Both], row: Both, table: Hashable) -> Both | None:
    """The option that the row has, if all are literal numbers or all are literal intervals."""
    literals = [constant_value(option.real) if option.agreed else None for option in options]
    if {type(literal) for literal in literals} not in ({int}, {Duration}):
        return None
    if len(options) > _MOST_OPTIONS:
        numbers = [literal for literal in literals if isinstance(literal, int)]
        # The name tells one column from another of the same table.
        name = table, tuple(numbers)
        return shared(within(Range(min(numbers), max(numbers)), "INTEGER", name, row.real)) if numbers else None
    value = options[0].real
    for place, option in enumerate(options[1:]):
        value = choice(flag(function((table, place)), row.real), option.real, value)
    return shared(value)


class Series:
    """What an `unnest` or a table function runs over."""

    def __init__(self, node: exp.Expr, arguments: Sequence[exp.Expr], frame: Frame) -> None:
        self._name, self._frame = function_name(node), frame
        if not self._name and len(arguments) == 1:
            inner = arguments[0]
            if isinstance(inner, exp.Array) or function_name(inner) in _SERIES:
                self._name, arguments = function_name(inner) or "list", inner.expressions
        self._values = [evaluate(argument, frame) for argument in arguments]
        self._literals = [constant_value(value.real) if value.agreed else None for value in self._values]

    @property
    def length(self) -> int | None:
        spelt_out = self._literals if self._name == "list" and None not in self._literals else self._numbers()
        # A range can be too long for `len`.
        return None if spelt_out is None else len(spelt_out[: sys.maxsize])

    def element(self, row: Both) -> tuple[Both, Both, Both]:
        """The element that the row stands for, whether there is one, and what holds of it if so."""
        name, numbers = object(), self._numbers()
        exists = each(is_true, opaque((name, "exists"), row, *self._values))
        if numbers and numbers[_MOST_OPTIONS:]:
            least, greatest = sorted((numbers[0], numbers[-1]))
            return shared(within(Range(least, greatest), "BIGINT", name, row.real)), exists, ALWAYS
        options = self._values if self._name == "list" else [shared(constant(n, "INTEGER")) for n in numbers or ()]
        if listed := one_of(options, row, name):
            return listed, exists, ALWAYS
        of_times = self._name in _SERIES and self._values[0].type in TIME_TYPES
        element = opaque(name, row, *self._values, type=TIMESTAMP if of_times else None)
        return element, exists, self._between_its_ends(element) if of_times else ALWAYS

    def _numbers(self) -> range | None:
        whole = [literal for literal in self._literals if isinstance(literal, int)]
        if self._name not in _SERIES or whole != self._literals or whole[2:] == [0]:
            return None
        start, end, step = [0, *whole, 1] if len(whole) == 1 else [*whole, 1][:3]
        return range(start, end + (self._name == "generate_series") * (1 if step > 0 else -1), step)

    def _between_its_ends(self, time: Both) -> Both:
        step = self._literals[-1]
        if len(self._values) != 3 or not isinstance(step, Duration) or min(step.months, step.days, step.micros) < 0:
            return ALWAYS
        before_the_end = exp.LT if self._name == "range" else exp.LTE
        tests = zip((exp.GTE, before_the_end), self._values, strict=False)
        return each(is_true, conjunction([compare(kind, time, end, self._frame) for kind, end in tests]))
