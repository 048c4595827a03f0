"""Joins of text with numbers. DuckDB would cast the text, and so match 007 with 7, or fail on the data."""

from collections.abc import Iterator, Mapping

from sqlglot import exp

from featurestore.definitions.catalog import VARCHAR, Schema, is_number
from featurestore.definitions.sql import from_items, offset_of, unwrap
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule

_HELP = 'Give both one type: read the numbers as text with `types={"NAME": "varchar"}`, or cast one side in its source.'


def mismatched_joins(query: exp.Query, tables: Mapping[str, Schema]) -> Iterator[Flaw]:
    """Of a bound query. `tables` are by `schema.name`."""
    for test in query.find_all(exp.EQ, exp.NullSafeEQ):
        sides = [unwrap(side) for side in (test.left, test.right)]
        if all(isinstance(side, exp.Column) for side in sides):
            types = {f"{side.text('table')}.{side.name}": _type(side, query, tables) for side in sides}
            yield from mismatch(types, offset_of(test))


def mismatch(types: Mapping[str, str], at: int | None = None) -> Iterator[Flaw]:
    """Of two columns that are compared."""
    if VARCHAR in types.values() and any(map(is_number, types.values())):
        both = " and ".join(f"`{name}` is {type}" for name, type in types.items())
        yield Flaw(Rule.INVALID_DEFINITION, f"The keys have different types: {both}.", _HELP, at)


def _type(column: exp.Expr, query: exp.Query, tables: Mapping[str, Schema]) -> str:
    """Empty unless the column is a table's own, passed on as it is."""
    seen = set()
    while isinstance(column, exp.Column) and id(column) not in seen:
        seen.add(id(column))
        item = _item_named(column)
        if isinstance(item, exp.Table) and item.db:
            return "" if item.alias_column_names else tables[f"{item.db}.{item.name}"].types.get(column.name, "")
        if isinstance(item, exp.Table):
            namesakes = [cte for cte in query.find_all(exp.CTE) if cte.alias == item.name]
            item = namesakes[0] if len(namesakes) == 1 else None
        if item is None or not isinstance(item.this, exp.Select) or item.alias_column_names:
            break
        column = next((unwrap(output) for output in item.this.expressions if output.alias == column.name), item)
    return ""


def _item_named(column: exp.Column) -> exp.Expr | None:
    select = column.parent_select
    while select is not None:
        for item in from_items(select):
            if item.alias_or_name == column.table:
                return item
        select = select.parent_select
    return None
