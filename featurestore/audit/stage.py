"""Views on which a definition's SQL runs as it was written, with the sources rewound to any instant."""

import datetime as dt
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from featurestore.audit.values import Row
from featurestore.definitions.catalog import AS_OF, DATE
from featurestore.definitions.definition import REFS, SPINE
from featurestore.definitions.sql import literal, quote, quoted
from featurestore.engine.compiled import Compiled, CompiledFeature, CompiledSource
from featurestore.engine.plain import SPINE_TABLE, feature_sql
from featurestore.engine.sources import Sources
from featurestore.storage.database import blamed_on

NUMBER = "__number"
TICK = dt.timedelta(microseconds=1)
_NAMES = itertools.count()
_VARIABLE_TYPES = {str: "varchar", int: "bigint", dt.datetime: "timestamp"}
_MAY_READ_CLOCK = re.compile(r"\b(now|today|age|ago)\b|current_|localtime|transaction_timestamp", re.IGNORECASE)
# Temporary macros hide DuckDB's own, and only from the connection that makes them.
_STOPPED_CLOCK = "".join(
    f"create temp macro {macro};"
    for macro in (
        *(
            f"{name}() as getvariable('now')::timestamptz"
            for name in ("now", "get_current_timestamp", "transaction_timestamp")
        ),
        *(f"{name}() as getvariable('now')::date" for name in ("current_date", "today")),
        "current_localtimestamp() as getvariable('now')",
        "current_localtime() as getvariable('now')::time",
        "get_current_time() as getvariable('now')::timestamptz::timetz",
        "age(a) as system.main.age(getvariable('now')::date, a), (a, b) as system.main.age(a, b)",
    )
)


def new_name(what: str) -> str:
    return quote(f"audit {what} {next(_NAMES)}")


@dataclass(frozen=True)
class Cutoff:
    """A timestamp is known if it lies before `end`, and a date if its whole day does."""

    now: dt.datetime
    end: dt.datetime
    end_if_inclusive: dt.datetime

    @classmethod
    def at(cls, as_of: dt.datetime) -> Cutoff:
        return cls(as_of, as_of, as_of + TICK)

    @classmethod
    def of(cls, feature: CompiledFeature, time: dt.datetime) -> Cutoff:
        """A feature sees up to its `as_of`, and a label through its `matures_at`."""
        if feature.cutoff == AS_OF:
            return cls.at(time)
        end = time + (dt.timedelta(days=1) if feature.spine.types[feature.cutoff] == DATE else TICK)
        return cls(time, end, end)

    def moved_to(self, end: dt.datetime) -> Cutoff:
        """With the wall clock left where it was."""
        return Cutoff(self.now, end, max(end, self.end_if_inclusive))


class Anchor(NamedTuple):
    """The source row that a dataset's row takes its `as_of` from. By default, all that have that stamp."""

    source: str = "*"
    number: int | None = None


class SourceRowId(NamedTuple):
    source: str
    number: int


class Histories:
    """Each source as a table of numbered rows, as it stood at the end of a day."""

    def __init__(self, sources: Sources) -> None:
        self.sources, self.database = sources, sources.database

    def table(self, source: CompiledSource, through: dt.date | None, backwards: bool = False) -> str:
        def create() -> str:
            name = new_name("history")
            if backwards:
                rows = f"from {self.table(source, through)} order by {NUMBER} desc"
            else:
                rows = f"select *, row_number() over () as {NUMBER} from {self.sources.relation(source, through)}"
            with blamed_on(source.path):
                self.database.execute(f"create table {name} as {rows}")
            return name

        return self.sources.once(("history", source, through, backwards), create)


class Stage:
    """`rows` is a table of numbered spine rows. `anchors` has, by source, the clocks that a dataset's `as_of` reads."""

    def __init__(
        self,
        histories: Histories,
        compiled: Compiled,
        through: dt.date | None,
        rows: str = "",
        anchors: Mapping[str, set[str]] | None = None,
        backwards: bool = False,
    ) -> None:
        self._histories, self._database, self._through = histories, histories.database, through
        self._rows, self._anchors, self._backwards = rows, anchors or {}, backwards
        self._views: dict[Compiled, str] = {}
        self.result = self._view(compiled)

    def run(
        self,
        sql: str,
        cutoff: Cutoff | None = None,
        row: int | None = None,
        anchor: Anchor | None = None,
        hidden: SourceRowId | None = None,
    ) -> list[Row]:
        """Without a cutoff nothing is rewound, and without a row the spine is whole."""
        variables = {"row": row, "anchor": anchor and anchor.source, "anchor_row": anchor and anchor.number}
        variables |= {"hidden": hidden and hidden.source, "hidden_row": hidden and hidden.number}
        variables |= vars(cutoff) if cutoff else {}
        preamble = "".join(
            f"set variable {quote(name)} = {literal(value)}::{_VARIABLE_TYPES[type(value)]};"
            for name, value in variables.items()
            if value is not None
        )
        reads_clock = cutoff and any(_MAY_READ_CLOCK.search(compiled.definition.sql) for compiled in self._views)
        return self._database.execute(f"{preamble}{_STOPPED_CLOCK if reads_clock else ''}{sql}")

    def _view(self, compiled: Compiled) -> str:
        if compiled not in self._views:
            schema = new_name("stage")
            self._database.execute(f"create schema {schema}")
            sql = (
                self._rewound(compiled) if isinstance(compiled, CompiledSource) else self._as_written(compiled, schema)
            )
            self._views[compiled] = f"{schema}.{quote(compiled.name)}"
            self._database.execute(f"create view {self._views[compiled]} as {sql}")
        return self._views[compiled]

    def _as_written(self, compiled: Compiled, schema: str) -> str:
        tables = {f"{REFS}.{name}": self._view(ref) for name, ref in compiled.refs.items()}
        sql, columns = compiled.definition.sql, quoted(compiled.outputs.names)
        if isinstance(compiled, CompiledFeature):
            tables[SPINE_TABLE] = self._spine(compiled)
            if compiled.timeline:  # The author wrote no join, so this is the store's own, as plain SQL.
                sql, columns = feature_sql(compiled, tables), "*"
        for name, view in tables.items():
            sql = sql.replace(".".join(map(quote, name.split(".", 1))), view)
        self._database.execute(f"create view {schema}.__query as\n{sql}")
        if not isinstance(compiled, CompiledFeature):
            return f"select {columns} from {schema}.__query"
        # A spine row that the query leaves out has NULLs.
        on = " and ".join(f"s.{quote(name)} is not distinct from v.{quote(name)}" for name in compiled.returned_spine)
        columns = f"{quoted(compiled.spine.names, 's')}, {quoted(compiled.values.names, 'v')}"
        return f"select {columns} from {tables[SPINE_TABLE]} as s left join {schema}.__query as v on {on}"

    def _spine(self, feature: CompiledFeature) -> str:
        own = new_name("spine")
        self._database.execute(f"""
            create schema {own};
            create view {own}.{SPINE} as select distinct {quoted(feature.spine.names)} from {self._rows}
            where getvariable('row') is null or {NUMBER} = getvariable('row')
        """)
        return f"{own}.{SPINE}"

    def _rewound(self, source: CompiledSource) -> str:
        table, rows = source.table, self._histories.table(source, self._through, self._backwards)
        if not table.known_at:
            return f"select {quoted(table.schema.names)} from {rows}"
        chosen = (
            f"getvariable('anchor') in ('*', {literal(source.name)}) and {NUMBER} = "
            f"coalesce(getvariable('anchor_row'), {NUMBER})"
        )
        anchors = {
            clock: f"({chosen} and {quote(clock)} = getvariable('now'))"
            for clock in sorted(self._anchors.get(source.name, ()))
        }
        columns = [
            f"case when {known_sql(source, clock)} or {anchors.get(clock, 'false')} then {quote(name)} end as "
            f"{quote(name)}"
            if (clock := table.clock_of.get(name))
            else quote(name)
            for name in table.schema.names
        ]
        visible = " or ".join([known_sql(source, table.known_at), *anchors.values()])
        shown = (
            f"(getvariable('hidden') is distinct from {literal(source.name)}) or {NUMBER} <> getvariable('hidden_row')"
        )
        return f"select {', '.join(columns)} from {rows} where ({visible}) and ({shown})"


def known_sql(source: CompiledSource, clock: str) -> str:
    if source.table.schema.types[clock] == DATE:
        end = "getvariable('end')::date"
    else:
        end = "getvariable('end_if_inclusive')" if source.table.inclusive else "getvariable('end')"
    return f"(getvariable('end') is null or {quote(clock)} < {end})"
