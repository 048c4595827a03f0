"""Expressions sorted by the side of a join that they read: the spine, the history or both."""

from collections.abc import Iterable, Iterator, Mapping

from sqlglot import exp

from featurestore.definitions.catalog import INTEGER_TYPES, TIME_TYPES, Schema
from featurestore.definitions.scopes import column
from featurestore.definitions.sql import as_written, from_items, quote, to_sql, unwrap
from featurestore.storage.database import Database
from featurestore.sweep.folds import HISTORY, SPINE, CannotSweep

Bindings = dict[tuple[str, str], exp.Expr]


class Sides:
    """`bindings` has what each column of the query is, in terms of the tables SPINE and HISTORY."""

    def __init__(self, database: Database, spine: Schema, history: Schema, bindings: Bindings) -> None:
        self._database, self._bindings = database, bindings
        self._types = {
            f"{quote(table)}.{quote(name)}": type
            for table, schema in ((SPINE, spine), (HISTORY, history))
            for name, type in schema.types.items()
        }
        self._columns, self._history = frozenset(self._types), history
        self._null_rows = f"{_null_row(spine)} as {SPINE}, {_null_row(history)} as {HISTORY}"

    def restate(self, node: exp.Expr) -> exp.Expr:
        holder = exp.Paren(this=node.copy())
        for read in list(outer_reads(holder)):
            if (read.table, read.name) not in self._bindings:
                raise CannotSweep(f"`{as_written(read)}` comes from neither the spine nor the joined table")
            value = read.replace(self._bindings[read.table, read.name].copy())
            value.meta["written"] = f"{read.table}.{read.name}"
        return unwrap(holder.this)

    def type(self, sql: str) -> str:
        if sql not in self._types:
            self.learn_types([sql])
        return self._types[sql]

    def learn_types(self, expressions: Iterable[str]) -> None:
        if wanted := [sql for sql in dict.fromkeys(expressions) if sql not in self._types]:
            schema = self._database.describe(f"select {', '.join(wanted)} from {self._null_rows}")
            self._types |= {sql: type for sql, (_, type) in zip(wanted, schema.columns, strict=True)}

    def as_integer(self, sql: str) -> str:
        """A time or a whole number, in a type that holds it in 64 bits."""
        type = self.type(sql)
        if type not in TIME_TYPES | INTEGER_TYPES:
            raise CannotSweep(f"a bound compares values of type {type}")
        wanted = "TIMESTAMP" if type in TIME_TYPES else "BIGINT"
        return sql if type.startswith(wanted) else f"({sql})::{wanted}"

    def holds_unmatched(self, conditions: list[str]) -> bool:
        """Whether conditions on the history hold for the row of NULLs that a left join makes up."""
        sql = f"select coalesce({' and '.join(conditions) or 'true'}, false) from {self._null_rows}"
        return bool(self._database.execute(sql)[0][0])

    def is_column(self, sql: str) -> bool:
        return sql in self._columns

    def unmatched(self, node: exp.Expr) -> str:
        """The expression, for a spine row that a left join finds no match for."""
        holder = exp.Paren(this=node.copy())
        for read in [read for read in holder.find_all(exp.Column) if read.table == HISTORY]:
            read.replace(exp.Var(this=f"(null::{self._history.types[read.name]})"))
        return to_sql(holder)


def sides_of(node: exp.Expr) -> set[str]:
    return {read.table for read in node.find_all(exp.Column)} & {SPINE, HISTORY}


def reads_spine(node: exp.Expr) -> bool:
    return SPINE in sides_of(node)


def shown(node: exp.Expr) -> str:
    """A restated expression, in the user's own names."""
    named = node.transform(lambda part: exp.Var(this=part.meta["written"]) if "written" in part.meta else part)
    return f"`{as_written(named, longest=80)}`"


def outer_reads(node: exp.Expr, hidden: frozenset[str] = frozenset()) -> Iterator[exp.Column]:
    """The columns below a node whose tables are not those of a query below it."""
    for child in node.iter_expressions():
        if isinstance(child, exp.Column):
            yield from [child] if child.table not in hidden else []
        else:
            own = {item.alias for item in from_items(child)} if isinstance(child, exp.Select) else ()
            yield from outer_reads(child, hidden.union(own))


def tables_read(node: exp.Expr) -> set[str]:
    """The aliases that a node reads and does not define."""
    if isinstance(node, exp.Column):
        return {node.table}
    own = frozenset(item.alias for item in from_items(node)) if isinstance(node, exp.Select) else frozenset[str]()
    return {read.table for read in outer_reads(node, own)}


def substitute(node: exp.Expr, bindings: Bindings) -> None:
    for read in list(outer_reads(node)):
        if value := bindings.get((read.table, read.name)):
            read.replace(value.copy())


def columns_as(table: str, prefix: str, alias: str, names: Iterable[str]) -> Bindings:
    return {(alias, name): column(table, f"{prefix}{name}") for name in names}


def _null_row(schema: Schema) -> str:
    columns: Mapping[str, str] = schema.types or {"nothing": "INTEGER"}
    return f"(select {', '.join(f'null::{type} as {quote(name)}' for name, type in columns.items())})"
