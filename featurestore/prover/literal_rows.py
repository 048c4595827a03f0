"""Short lists of literal numbers or intervals, such as the offsets that a query steps back by."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from sqlglot import exp

from featurestore.definitions.durations import Duration
from featurestore.definitions.sql import function_name
from featurestore.prover.frames import Frame
from featurestore.prover.scalars import evaluate
from featurestore.prover.terms import flag
from featurestore.prover.values import choice, constant, constant_value, function
from featurestore.prover.worlds import Both, shared

_MOST = 13


def one_of(options: Sequence[Both], row: Both, table: Hashable) -> Both | None:
    """The option that the row has, if all are such literals."""
    kinds = {type(constant_value(option.real)) if option.agreed else None for option in options}
    if kinds not in ({int}, {Duration}) or len(options) > _MOST:
        return None
    value = options[0].real
    for place, option in enumerate(options[1:]):
        value = choice(flag(function((table, place)), row.real), option.real, value)
    return shared(value)


def elements(node: exp.Expr, arguments: Sequence[exp.Expr], frame: Frame) -> list[Both]:
    """What `unnest` or a series gives, if that is spelt out."""
    name = function_name(node)
    if not name and len(arguments) == 1:
        if isinstance(arguments[0], exp.Array):
            return [evaluate(element, frame) for element in arguments[0].expressions]
        name, arguments = function_name(arguments[0]), arguments[0].expressions
    if name not in ("range", "generate_series") or len(arguments) > 2 or not all(part.is_int for part in arguments):
        return []
    start, end = [0, *(int(part.to_py()) for part in arguments)][-2:]
    numbers = range(start, end + (name == "generate_series"))
    return [shared(constant(number, "INTEGER")) for number in numbers[: _MOST + 1]]
