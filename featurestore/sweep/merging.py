"""A range join in one CTE, and its GROUP BY or its choice of a row in the next, are planned as one SELECT."""

from sqlglot import exp

from featurestore.definitions.sql import from_items, group_aggregates, other_arguments
from featurestore.sweep.histories import Tables, bracketed
from featurestore.sweep.sides import substitute


def merge_inner_select(select: exp.Select, tables: Tables) -> bool:
    """Put in place of the select's only table the joins that make it up, if that changes nothing."""
    items = from_items(select)
    inner = tables.body(items[0]) if len(items) == 1 else None
    if inner is None or other_arguments(inner, "expressions", "from_", "joins", "where") or not inner.args.get("from_"):
        return False
    own = [value for name, value in select.args.items() if value and name not in ("with_", "from_")]
    clauses = [node for value in own for node in (value if isinstance(value, list) else [value])]
    has_windows = any(output.find(exp.Window) for output in inner.expressions)
    if has_windows and (other_arguments(select, "with_", "expressions", "from_", "where") or group_aggregates(select)):
        return False
    barred = (exp.Query, exp.Explode, *[exp.Window] * has_windows)
    if any(clause.find(*barred) for clause in clauses) or any(
        output.find(exp.Query, exp.Explode) for output in inner.expressions
    ):
        return False
    if group_aggregates(inner) or not tables.reads_spine(items[0]):
        return False
    inner = inner.copy()
    select.set("from_", None)
    substitute(select, {(items[0].alias, output.alias): bracketed(output.this) for output in inner.expressions})
    where = select.args.pop("where", None)
    for name in ("from_", "joins", "where"):
        select.set(name, inner.args.get(name))
    if where and has_windows:
        select.set("qualify", exp.Qualify(this=where.this))
    elif where:
        select.where(where.this, copy=False)
    return True
