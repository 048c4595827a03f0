"""Turn a condition on a pair of rows into runs: for each history row, the spine rows with which it holds."""

import functools
import math
from collections.abc import Iterable

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, MATURES_AT, TIME_TYPES
from featurestore.definitions.sql import function_name, to_sql, unwrap
from featurestore.sweep.differences import difference_of, fixed_length, number, rises_with_time, without_offset
from featurestore.sweep.folds import HISTORY, SPINE, Bound, CannotSweep, Run
from featurestore.sweep.sides import Sides, reads_spine, shown, sides_of

MOST_RUNS = 24
Runs = list[Run]
"""No two of them share a spine row."""
EVERY_ROW: Runs = [Run()]
_MIRRORED: dict[type[exp.Expr], type[exp.Expr]] = {exp.LT: exp.GT, exp.GT: exp.LT, exp.LTE: exp.GTE, exp.GTE: exp.LTE}
_PLAIN_BOUND = "Compare a column of the joined table with `as_of`, or with `as_of` less a constant."


def both(*conditions: Iterable[Run]) -> Runs:
    def product(a: Iterable[Run], b: Iterable[Run]) -> Runs:
        runs = [first & second for first in a for second in list(b) if not _contradicts(first & second)]
        if len(runs) > MOST_RUNS:
            raise CannotSweep("its conditions have too many cases", "Use fewer ORs that mention `as_of`.")
        return runs

    return functools.reduce(product, conditions, EVERY_ROW)


def _contradicts(run: Run) -> bool:
    return any(_opposite(bound) in run.bounds for bound in run.bounds)


def _opposite(bound: Bound) -> Bound:
    return bound._replace(starts=not bound.starts, null_passes=not bound.null_passes)


def runs_where(node: exp.Expr, sides: Sides, value: bool = True, holds: bool = True) -> Runs:
    """The runs over which the condition is `value` or, without `holds`, is anything else, NULL included."""
    node = _in_plain_terms(unwrap(node))
    if not reads_spine(node):
        return [Run(guards=frozenset([f"(({to_sql(node)}) is {'' if holds else 'not '}{value})"]))]
    if isinstance(node, exp.Not):
        return runs_where(node.this, sides, not value, holds)
    if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
        return runs_where(
            node.this, sides, node.expression.this, holds=(value == holds) != bool(node.args.get("negate"))
        )
    if isinstance(node, exp.Or) and (bound := _open_item(node, sides)):
        return [Run(bounds=frozenset([bound if value == holds else _opposite(bound)]))]
    if isinstance(node, exp.And | exp.Or):
        first, second = (runs_where(side, sides, value, holds) for side in (node.left, node.right))
        if (isinstance(node, exp.And) == value) == holds:
            return both(first, second)
        return both(first + both(runs_where(node.left, sides, value, not holds), second))
    bound = _bound(node, sides)
    bound = bound._replace(starts=bound.starts == value)
    return [Run(bounds=frozenset([bound if holds else _opposite(bound)]))]


def _in_plain_terms(node: exp.Expr) -> exp.Expr:
    if not reads_spine(node):
        return node
    if isinstance(node, exp.Between | exp.EQ):
        low, high = (node.args["low"], node.args["high"]) if isinstance(node, exp.Between) else (node.right, node.right)
        ends = (
            exp.GTE(this=node.this.copy(), expression=low.copy()),
            exp.LTE(this=node.this.copy(), expression=high.copy()),
        )
        return exp.And(this=ends[0], expression=ends[1])
    if (
        function_name(node) in ("coalesce", "ifnull")
        and isinstance(default := node.expressions[-1], exp.Boolean)
        and len(node.expressions) == 2
    ):
        test = exp.Is(this=exp.Paren(this=node.expressions[0].copy()), expression=exp.Boolean(this=not default.this))
        return exp.Not(this=test) if default.this else test
    if isinstance(node, exp.GTE | exp.LT) and function_name(first := unwrap(node.left)) in ("coalesce", "ifnull"):
        time, *rest = first.expressions
        if rest == [node.right] and is_cutoff(node.right):
            still_open = exp.Or(
                this=exp.Is(this=time.copy(), expression=exp.Null()),
                expression=exp.GTE(this=time.copy(), expression=node.right.copy()),
            )
            return still_open if isinstance(node, exp.GTE) else exp.Not(this=still_open)
    return node


def is_cutoff(node: exp.Expr) -> bool:
    """Whether it is the spine's time or its day, which is never NULL."""
    node = unwrap(node.this if type(node) is exp.Cast and node.to.this is exp.DType.DATE else node)
    return isinstance(node, exp.Column) and node.table == SPINE and node.name in (AS_OF, MATURES_AT)


def _open_item(node: exp.Or, sides: Sides) -> Bound | None:
    """`time is null or time >= as_of` is one bound, which a NULL passes."""
    for test, comparison in ((unwrap(node.left), unwrap(node.right)), (unwrap(node.right), unwrap(node.left))):
        if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null) and not test.args.get("negate"):
            compares_it = type(comparison) in _MIRRORED and test.this in (comparison.this, comparison.expression)
            if compares_it and sides_of(test.this) == {HISTORY} and reads_spine(comparison):
                return _bound(comparison, sides)._replace(null_passes=True)
    return None


def _bound(node: exp.Expr, sides: Sides) -> Bound:
    kind = type(node)
    if kind not in _MIRRORED:
        raise CannotSweep(f"{shown(node)} is not a bound on time", _PLAIN_BOUND)
    left, right = node.this, node.expression
    if sides_of(left) == {SPINE} or not sides_of(left):
        left, right, kind = right, left, _MIRRORED[kind]
    if sides_of(left) == {HISTORY} and sides_of(right) == {SPINE} and rises_with_time(right):
        edge, offset = without_offset(right)
        if (sides.type(to_sql(left)) in TIME_TYPES) == (sides.type(to_sql(edge)) in TIME_TYPES):
            return _compared(sides.as_integer(to_sql(left)), kind, _edge(to_sql(edge), sides), offset)
    difference, limit = (
        difference_of(left, sides),
        number(right) if fixed_length(right) is None else fixed_length(right),
    )
    # With other numbers, DuckDB's rounding of floats could put a row on the other side of the limit.
    whole = difference and limit is not None and limit == math.floor(limit) and difference.reaches_exactly(limit)
    if difference and limit is not None and whole and rises_with_time(difference.spine):
        time, edge_sql = sides.as_integer(difference.side(difference.history)), difference.side(difference.spine)
        kind = _MIRRORED[kind] if difference.scale > 0 else kind
        return _compared(time, kind, _edge(edge_sql, sides), -int(limit / difference.scale))
    if not any(read.table == SPINE and read.name in (AS_OF, MATURES_AT) for read in node.find_all(exp.Column)):
        change = "Only equality with such a column is swept. If it is slow, narrow the window or the key."
        raise CannotSweep(f"{shown(node)} compares the history with a column of the spine that is not `as_of`", change)
    raise CannotSweep(f"{shown(node)} does not change just once as `as_of` rises", _PLAIN_BOUND)


def _edge(sql: str, sides: Sides) -> str:
    return sql if sides.type(sql) in TIME_TYPES else sides.as_integer(sql)


def _compared(time: str, kind: type[exp.Expr], edge: str, offset: int) -> Bound:
    return Bound(time, edge, offset + (kind in (exp.LTE, exp.GT)), starts=kind in (exp.LT, exp.LTE))
