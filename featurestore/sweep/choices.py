"""Expressions that choose between values by a condition on time, taken apart into their branches."""

from collections.abc import Iterator

from sqlglot import exp

from featurestore.definitions.sql import function_name, to_sql, unwrap
from featurestore.sweep.conditions import Runs, both, is_cutoff, runs_where
from featurestore.sweep.folds import HISTORY
from featurestore.sweep.sides import Sides, reads_spine, sides_of


def is_choice(node: exp.Expr) -> bool:
    is_if = isinstance(node, exp.If) and not isinstance(node.parent, exp.Case)
    return is_if or (isinstance(node, exp.Case) and not node.this) or bool(_capped_time(node))


def branches(node: exp.Expr, runs: Runs, sides: Sides) -> Iterator[tuple[Runs, exp.Expr]]:
    """Each value of a choice, NULL included, with the runs over which it is chosen."""
    tests: list[tuple[exp.Expr, exp.Expr]]
    if capped := _capped_time(node):
        time, otherwise = capped
        tests = [(exp.LT(this=time.copy(), expression=otherwise.copy()), time)]
    else:
        tests = [(branch.this, branch.args["true"]) for branch in node.args.get("ifs") or [node]]
        otherwise = node.args.get("default") or node.args.get("false") or exp.Null()
    for test, value in tests:
        yield both(runs, runs_where(test, sides)), value
        runs = both(runs, runs_where(test, sides, holds=False))
    yield runs, otherwise


def with_value(node: exp.Expr, choice: exp.Expr, value: exp.Expr, sides: Sides) -> exp.Expr:
    """The expression, with one branch in place of a choice inside it."""
    typed = as_type(value, sides.type(to_sql(choice)), sides)
    return node.transform(lambda part: typed.copy() if part == choice else part)


def as_type(value: exp.Expr, type: str, sides: Sides) -> exp.Expr:
    """A branch as its choice gives it. A literal is cast whatever its type, or it would take on its neighbour's."""
    value = exp.Paren(this=value.copy())
    if reads_spine(value) and sides.type(to_sql(value)) == type:
        return value
    return exp.Paren(this=exp.Cast(this=value, to=exp.DataType(this=exp.DType.USERDEFINED, kind=type)))


def _capped_time(node: exp.Expr) -> tuple[exp.Expr, exp.Expr] | None:
    """Of `least(time, as_of)`, with or without `coalesce(time, as_of)` inside: the time, and its cap."""
    if function_name(node) != "least" or len(node.expressions) != 2:
        return None
    time, cap = sorted(map(unwrap, node.expressions), key=lambda side: HISTORY not in sides_of(side))
    if function_name(time) in ("coalesce", "ifnull") and time.expressions[1:] == [cap]:
        time = time.expressions[0]
    return (time, cap) if sides_of(time) == {HISTORY} and is_cutoff(cap) else None
