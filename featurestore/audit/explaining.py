"""The source rows behind one value, and those that were withheld from it."""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import exp

from featurestore.audit.causes import timed_sources
from featurestore.audit.report import Shown
from featurestore.audit.stage import NUMBER, Cutoff, Histories, SourceRowId, Stage, known_sql, new_name
from featurestore.audit.values import Row, comparable, same_rows, shown
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF, MATURES_AT, fold
from featurestore.definitions.sql import literal, quote
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset, CompiledFeature, CompiledSource
from featurestore.engine.sources import Sources
from featurestore.errors import Error, did_you_mean
from featurestore.snapshots.rows import rows_sql
from featurestore.storage.database import blamed_on
from featurestore.storage.parallel import lazily

MOST_ROWS = 50


@dataclass(frozen=True)
class Evidence:
    """Of the entity's rows in one source, those nearest to the cutoff."""

    source: str
    used: list[Shown]
    """Known rows without which the value would differ, as they stood then."""
    withheld: list[Shown]
    """Rows that were not known, or had an outcome that was not, as they are now."""
    rows_tried: int
    rows_known: int


@dataclass(frozen=True)
class Explanation:
    definition: str
    column: str
    spine_row: Shown
    value: str | None
    sources: list[Evidence]


def explain(workspace: Workspace, dataset: CompiledDataset, column: str, key: Mapping[str, object]) -> Explanation:
    feature, values = _giver_of(dataset, fold(column))
    histories, rows = Histories(Sources(workspace.database)), new_name("row")
    spine = ", ".join(
        f"{feature.matures_at if name == MATURES_AT else quote(name)} as {quote(name)}" for name in feature.spine.names
    )
    with blamed_on(dataset.path):
        every = rows_sql(dataset, Checks(histories.sources, dataset.header.data_through))
        workspace.database.execute(
            f"create table {rows} as select distinct {spine}, 0 as {NUMBER} from ({every}) where "
            f"{_chosen(dataset, key)}"
        )
        if (count := workspace.database.execute(f"select count(*) from {rows}")[0][0]) != 1:
            last_day = dataset.header.data_through
            cure = f"Those after {last_day} are left out. " * bool(last_day) + "See its rows with `featurestore show`."
            cure = "Give `as_of` or another column as well." if count else cure
            raise Error(f"{count or 'No'} rows of `{dataset.name}` have that key. {cure}")
    header = dataset.header
    through = header.data_through if feature.header.kind == "label" else header.history_through
    with blamed_on(feature.path):
        return _Explainer(histories, feature, through, rows, values).explanation(column)


def _giver_of(dataset: CompiledDataset, column: str) -> tuple[CompiledFeature, list[str]]:
    givers = {
        name: (feature, feature.values.names if feature.is_time_to_event else [name])
        for feature in (*dataset.features, *dataset.labels)
        for name in ([fold(feature.name)] if feature.is_time_to_event else feature.values.names)
    }
    if column not in givers:
        raise Error(f"No feature or label of `{dataset.name}` gives `{column}`. {did_you_mean(column, givers)}")
    return givers[column]


def _chosen(dataset: CompiledDataset, key: Mapping[str, object]) -> str:
    types = dataset.outputs.types
    for name in (name for name in key if fold(name) not in types):
        raise Error(f"`{dataset.name}` has no column `{name}`. {did_you_mean(name, types)}")
    tests = [f"{quote(name)} = try_cast({literal(value)} as {types[fold(name)]})" for name, value in key.items()]
    return " and ".join([*tests, f"isfinite({AS_OF})"])


class _Explainer:
    def __init__(
        self, histories: Histories, feature: CompiledFeature, through: dt.date | None, rows: str, values: list[str]
    ) -> None:
        self._histories, self._feature, self._through = histories, feature, through
        self._stage, spine = Stage(histories, feature, through, rows), feature.spine
        self._sql = f"select {comparable(feature.values.only(values), 'v')} from {self._stage.result} as v"
        clock = feature.cutoff
        time, *texts, _ = histories.database.execute(f"select {clock}::timestamp, columns(*)::varchar from {rows}")[0]
        if time is None:
            raise Error(f"That row has no `{MATURES_AT}`, so it is not eligible for `{feature.name}`.")
        self._cutoff = Cutoff.of(feature, time)
        self._row: Shown = dict(zip(spine.names, texts, strict=True))
        self._value = self._without(None)
        queries = (own.query for own in feature.lineage() if isinstance(own, CompiledFeature))
        self._columns_read = {fold(column.name) for query in queries for column in query.find_all(exp.Column)}

    def explanation(self, column: str) -> Explanation:
        value = self._value[0]
        sources = [self._evidence(source) for source in timed_sources(self._feature)]
        text = shown(value[0]) if len(value) == 1 else ", ".join(shown(part) or "NULL" for part in value)
        return Explanation(self._feature.name, column, self._row, text, sources)

    def _without(self, row: SourceRowId | None) -> list[Row]:
        return self._stage.run(self._sql, self._cutoff, hidden=row)

    def _evidence(self, source: CompiledSource) -> Evidence:
        table, entity = source.table, self._feature.header.entity
        own = [f"{quote(name)}::varchar = {literal(self._row[name])}" for name in entity if name in table.schema.types]
        known, stamp = known_sql(source, table.known_at or ""), quote(table.known_at or "")
        pending = " or ".join(f"not {known_sql(source, clock)}" for clock in table.clocks)
        rows = f"{self._histories.table(source, self._through)} where {' and '.join(['true', *own])}"
        then = [
            f"case when {known_sql(source, table.clock_of[name])} then {quote(name)} end"
            if name in table.clock_of
            else quote(name)
            for name in table.schema.names
        ]
        tried = dict(self._rows(source, then, f"{rows} and {known} order by {stamp} desc"))
        answers = lazily(lambda number: self._without(SourceRowId(source.name, number)), list(tried))
        used = [tried[number] for number, value in answers if not same_rows(value, self._value)]
        withheld = self._rows(source, list(map(quote, table.schema.names)), f"{rows} and ({pending}) order by {stamp}")
        count = self._stage.run(f"select count(*) from {rows} and {known}", self._cutoff)[0][0]
        return Evidence(source.name, used, [row for _, row in withheld], len(tried), count)

    def _rows(self, source: CompiledSource, columns: list[str], rows: str) -> Iterator[tuple[int, Shown]]:
        text = ", ".join(f"({column})::varchar" for column in columns)
        for number, *values in self._stage.run(
            f"select {NUMBER}, {text} from {rows}, {NUMBER} limit {MOST_ROWS}", self._cutoff
        ):
            row = dict(zip(source.table.schema.names, values, strict=True))
            read = (name for name in row if name in self._columns_read)
            yield number, {name: row[name] for name in (*source.table.key, *source.table.clocks, *read)}
