"""What is safe in time, and yet probably not what was meant."""

from collections.abc import Iterable, Iterator, Mapping

from sqlglot import exp

from featurestore.definitions.calls import read_call, whole_call
from featurestore.definitions.catalog import AS_OF, DATE, SourceTable, Table
from featurestore.definitions.headers import Header, LabelHeader
from featurestore.definitions.sql import (
    as_written,
    conjuncts,
    group_aggregates,
    group_keys,
    offset_of,
    select_item,
    unwrap,
)
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule

_NEED_AN_ORDER = {
    "any_value",
    "arbitrary",
    "array_agg",
    "first",
    "group_concat",
    "last",
    "list",
    "listagg",
    "string_agg",
}
_CHOOSE_BY = {"arg_max", "arg_max_null", "arg_min", "arg_min_null", "argmax", "argmin", "max_by", "min_by"}
_BY_POSITION = {"first_value", "lag", "last_value", "lead", "nth_value", "ntile", "row_number", "first", "last"}


def warnings(header: Header, query: exp.Query, tables: Mapping[str, Table]) -> Iterator[Flaw]:
    sources = [table for table in tables.values() if isinstance(table, SourceTable)]
    selects = list(query.find_all(exp.Select))
    keys = [set(source.row_key) for source in sources if source.row_key] + [key for s in selects if (key := _key_of(s))]
    for select in selects:
        yield from _counts_of_padding(select)
        yield from _row_order(select, keys)
    if isinstance(header, LabelHeader):
        yield from _no_lower_bound(header, query, sources)


def _counts_of_padding(select: exp.Select) -> Iterator[Flaw]:
    joins = select.args.get("joins") or ()
    padded = {join.this.alias for join in joins if join.side == "LEFT"}
    if not joins or joins[0].side != "LEFT" or padded & _tables([select.args.get("where")]):
        return
    for function in group_aggregates(select):
        call = read_call(whole_call(function))
        counts_rows = call.name == "count" and all(isinstance(argument, exp.Literal) for argument in call.arguments)
        if counts_rows and not padded & _tables([call.filter]):
            message = "After a LEFT JOIN, `count(*)` is 1 and not 0 for a row with no match."
            help = f"Count a column of `{min(padded)}` that is never NULL, such as its key."
            yield Flaw(Rule.COUNT_STAR_AFTER_LEFT_JOIN, message, help, offset_of(function))


def _key_of(select: exp.Select) -> set[str]:
    """The outputs that tell a grouped or distinct query's rows apart."""
    distinct = select.args.get("distinct")
    keys = group_keys(select) or [
        unwrap(output) for output in select.expressions if distinct and not distinct.args.get("on")
    ]
    return {output.alias for output in select.expressions if unwrap(output) in keys}


def _row_order(select: exp.Select, keys: list[set[str]]) -> Iterator[Flaw]:
    """It goes by names alone, so it can miss a case. It never changes a verdict."""
    for node, ordering, values in _ordered_choices(select):
        scope = node.find_ancestor(exp.With) or select
        fixed = [test for test in scope.find_all(exp.EQ) if isinstance(test.right, exp.Column)]
        grouping = group_keys(select) if node in group_aggregates(select) else []
        # Rows that tie are harmless if a key tells them apart, or if they cannot differ in what is taken from them.
        names, taken = _names([*ordering, *fixed, *grouping]), _names(values)
        names |= {
            output.alias for output in select.expressions if unwrap(output) in ordering or unwrap(output).name in names
        }
        own_key = _key_of(select) if grouping else None
        if not grouping and (groups := group_keys(select)) and _names(groups) <= _names(ordering):
            continue
        if not (taken and taken <= names) and not any(key <= names for key in keys if key != own_key):
            message = f"`{as_written(node)}` depends on the order of rows that tie, which can change from run to run."
            help = "Order by a key as well, as in `(issued_at, invoice_id)`."
            yield Flaw(Rule.ROW_ORDER, message, help, offset_of(node))


def _names(nodes: Iterable[exp.Expr]) -> set[str]:
    return {column.name for node in nodes for column in node.find_all(exp.Column)}


def _ordered_choices(select: exp.Select) -> Iterator[tuple[exp.Expr, list[exp.Expr], list[exp.Expr]]]:
    """Each place that picks rows by an order: what it orders by, and what it takes from them."""
    for function in group_aggregates(select):
        call = read_call(whole_call(function))
        if call.name in _NEED_AN_ORDER | _CHOOSE_BY:
            yield function, [*call.order, *call.arguments[1:]], call.arguments[:1]
    for window in (node for node in select.find_all(exp.Window) if node.parent_select is select):
        call, spec = read_call(window.this), window.args.get("spec")
        if call.name in _BY_POSITION or (spec and spec.text("kind").upper() == "ROWS"):
            order = [window.args["order"]] if window.args.get("order") else []
            yield window.this, [*order, *(window.args.get("partition_by") or ())], call.arguments[:1]
    distinct = select.args.get("distinct")
    keys = distinct.args["on"].expressions if distinct and distinct.args.get("on") else []
    if chooser := (distinct if keys else select.args.get("limit")):
        order = [ordered.this for ordered in select.args["order"].expressions] if select.args.get("order") else []
        yield chooser, [select_item(select, key) for key in (*keys, *order)], select.expressions


def _no_lower_bound(header: LabelHeader, query: exp.Query, sources: list[SourceTable]) -> Iterator[Flaw]:
    orderings = query.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
    if header.event or any(column.name == AS_OF for test in orderings for column in test.find_all(exp.Column)):
        return
    histories = {
        source.name: source
        for source in sources
        if source.event_time and not set(source.key or [""]) <= {*header.entity}
    }
    for table in query.find_all(exp.Table):
        as_of_join = isinstance(table.parent, exp.Join) and table.parent.method == "ASOF"
        if table.db and (source := histories.get(table.name)) and not as_of_join and not _by_key(table, sources):
            message = f"The label counts rows of `{table.name}` from before `as_of` too, which the features can see."
            day = "::date" if source.schema.types[source.event_time or ""] == DATE else ""
            yield Flaw(
                Rule.NO_LOWER_BOUND,
                message,
                f"Add `{table.alias}.{source.event_time} >= as_of{day}`.",
                offset_of(table),
            )


def _by_key(table: exp.Table, sources: list[SourceTable]) -> bool:
    on = table.parent.args.get("on") if table.parent else None
    equated = {
        c.name
        for part in conjuncts(on)
        if isinstance(part, exp.EQ)
        for c in part.find_all(exp.Column)
        if c.table == table.alias
    }
    return any(source.name == table.name and source.key and {*source.key} <= equated for source in sources)


def _tables(nodes: Iterable[exp.Expr | None]) -> set[str]:
    return {column.table for node in nodes if node for column in node.find_all(exp.Column)}
