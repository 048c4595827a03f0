"""Sources as relations, whole or rewound to the end of a day."""

import datetime as dt
import logging
from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from featurestore.definitions.catalog import SUPERSEDED_AT, UNTYPED, SourceTable
from featurestore.definitions.definition import RAW
from featurestore.definitions.sql import quote, quoted, to_sql, unwrap
from featurestore.engine.compiled import CompiledSource
from featurestore.inputs.frames import in_microseconds
from featurestore.storage.database import Database, blamed_on
from featurestore.storage.parallel import Once

log = logging.getLogger("featurestore")


class Regrouping(NamedTuple):
    """`rows` makes a relation from a part of a source. Those of its rows that agree on the SQL `by` stay together."""

    rows: Callable[[str], str]
    by: str


class Sources:
    are_whole = True
    """Whether each has all the rows of its files."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.once = Once()

    def size(self, source: CompiledSource) -> int:
        return self.once(("size", source), lambda: sum(self.ask(source, None, count)))

    def relation(self, source: CompiledSource, through: dt.date | None = None) -> str:
        """SQL for the readable columns, as they stood at the end of the day `through`."""
        return rewound_sql(source.table, self.once(source, lambda: self._load(source)), through)

    def ask[Answer](
        self,
        source: CompiledSource,
        through: dt.date | None,
        question: Callable[[Database, str], Answer],
        regrouping: Regrouping | None = None,
    ) -> list[Answer]:
        """An answer for each part of the source's rows. Here there is one part, and on a cluster many."""
        rows = self.relation(source, through)
        with blamed_on(source.path):
            return [question(self.database, regrouping.rows(rows) if regrouping else rows)]

    def _load(self, source: CompiledSource) -> str:
        query = source_sql(source, {f"{RAW}.{name}": raw.relation for name, raw in source.inputs.items()})
        if is_cheap_to_read(source):
            return f"({query})"
        log.info("Loading %s", source.name)
        name = quote(f"source {source.name}")
        with blamed_on(source.path):
            self.database.execute(f"create table {name} as {query}")
        return name


def count(database: Database, rows: str) -> int:
    return int(database.execute(f"select count(*) from {rows}")[0][0])


def rewound_sql(table: SourceTable, rows: str, through: dt.date | None) -> str:
    if through is None or table.known_at is None:
        return rows
    end = end_of(through)
    columns = [
        f"case when {quote(table.clock_of[name])} < {end} then {quote(name)} end as {quote(name)}"
        if name in table.clock_of
        else quote(name)
        for name in table.schema.names
    ]
    # A row with no stamp stays, for the check that refuses it.
    known = quote(table.known_at)
    return f"(select {', '.join(columns)} from {rows} where {known} < {end} or {known} is null)"


def source_sql(source: CompiledSource, inputs: dict[str, str], pretty: bool = False) -> str:
    return readable_sql(source, f"({to_sql(source.query, inputs, pretty)})")


def readable_sql(source: CompiledSource, rows: str) -> str:
    """From the rows that the source's query gives."""
    table, columns = source.table, []
    for name, type in table.schema.types.items():
        if name == SUPERSEDED_AT and table.revised:
            order = quoted((table.known_at or "", *table.tie_break))
            value = f"lead({quote(table.known_at or '')}) over (partition by {quoted(table.key)} order by {order})"
        else:
            value = in_microseconds(quote(name), source.outputs.types[name], round_up=table.inclusive)
        if name in table.outcomes and name != SUPERSEDED_AT and source.outputs.types[name] != UNTYPED:
            # Databases write "never" as infinity, for which date arithmetic gives NULL while comparisons do not.
            value = f"nullif({value}, 'infinity')"
        changed = value != quote(name) or type != source.outputs.types[name]
        columns.append(f"({value})::{type} as {quote(name)}" if changed else value)
    return f"select {', '.join(columns)} from {rows}"


def end_of(day: dt.date) -> str:
    """SQL for the first instant after a day."""
    return f"(date '{day}' + 1)"


def is_cheap_to_read(source: CompiledSource) -> bool:
    """Whether the source only picks and casts columns, so that a query can skip those it does not need."""
    query = source.query
    plain = isinstance(query, exp.Select) and not any(map(query.args.get, ("with_", "joins", "distinct")))
    values = (unwrap(output) for output in query.selects)
    simple = (exp.Column, exp.Identifier, exp.Cast, exp.DataType, exp.DataTypeParam, exp.Literal, exp.Sub, exp.Add)
    numbered = any(raw.options.row_number for raw in source.definition.raw_inputs.values())
    return (
        plain
        and not (numbered or source.table.revised)
        and all(isinstance(n, simple) for v in values for n in v.walk())
    )
