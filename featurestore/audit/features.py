"""Replay a feature or a label, a row at a time, and compare with the values of the full run."""

import datetime as dt
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from featurestore.audit.causes import Future, timed_sources
from featurestore.audit.report import MOST_WITNESSES, NO_ROWS, Audited, Shown, SourceRow, Witness, verdict_of
from featurestore.audit.sampling import Effort, chosen_rows
from featurestore.audit.stage import NUMBER, Cutoff, Histories, SourceRowId, Stage, new_name
from featurestore.audit.values import Row, alike, comparable, same_rows, shown
from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF, MATURES_AT, Schema
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.rows import ROW, Rows
from featurestore.engine.tables import side_by_side
from featurestore.storage.database import typed
from featurestore.storage.parallel import lazily

_COMPANY = 2_000
"""What is not proved may depend on other spine rows. A range join over all may take hours, so it gets this many."""


class _Runs(NamedTuple):
    """What a spine row gets: from the build, from the SQL on all the data, and from replay, in both row orders."""

    full: list[Row]
    written: list[Row]
    backwards: list[Row]
    alone: list[Row]
    alone_backwards: list[Row]

    def column(self, place: int) -> _Runs:
        return _Runs(*([row[place : place + 1] for row in run] for run in self))

    def odd_one(self) -> list[Row] | None:
        return next((run for run in reversed(self) if not same_rows(run, self.full)), None)

    def is_unstable(self) -> bool:
        """A replay that no full run gives is a leak, even if the full runs differ among themselves."""
        is_among_them = any(same_rows(self.alone, run) for run in (self.full, self.written, self.backwards))
        varies = not same_rows(self.written, self.backwards)
        return not same_rows(self.alone, self.alone_backwards) or (varies and is_among_them)


class FeatureReplay:
    """`given` has a full run's values for the rows, some columns or all. Without it, the SQL as written gives them."""

    def __init__(
        self,
        histories: Histories,
        feature: CompiledFeature,
        through: dt.date | None,
        rows: Rows,
        given: pa.Table | None,
        effort: Effort,
    ) -> None:
        self._histories, self._database, self._feature, self._through = histories, histories.database, feature, through
        self._given, self._values = given, feature.values if given is None else feature.values.only(given.column_names)
        every = self._distinct_rows(rows)
        self._count = self._database.execute(f"select count(*) from {every}")[0][0]
        tables = {source: histories.table(source, through) for source in timed_sources(feature)}
        self._chosen = chosen_rows(self._database, feature, every, tables, effort)
        self._rows, self._is_chosen = new_name("rows"), f"{NUMBER} in (select unnest({self._chosen}::bigint[]))"
        company = _COMPANY if given is None or any(own.has_waived_errors for own in feature.lineage()) else 0
        self._database.execute(f"""
            create table {self._rows} as from {every}
            order by not {self._is_chosen}, {effort.shuffled(NUMBER)} limit {len(self._chosen) + company}
        """)
        self._stage, self._spine_rows = Stage(histories, feature, through, self._rows), self._chosen_rows()

    def _distinct_rows(self, rows: Rows) -> str:
        """A table made elsewhere may give one spine row several values, and each of those is a row here."""
        spine, name = self._feature.spine, new_name("spine")
        split = [SPLIT] if SPLIT in rows.schema.types else []
        table = rows.numbered([*spine.names, *split])
        table = table if self._given is None else side_by_side([table, self._given])
        relation = typed("__rows", Schema(tuple((own, spine.types.get(own, "")) for own in table.column_names)))
        keys, values = quoted(spine.names), quoted(() if self._given is None else self._given.column_names) or "0"
        columns = f"{keys}, min({ROW}) as {NUMBER}, min({SPLIT if split else 'null'}) as __split"
        self._database.execute(
            f"create table {name} as select {columns} from {relation} group by {keys}, hash({values})", __rows=table
        )
        return name

    def run(self) -> Audited:
        witnesses: list[Witness] = []
        tested = 0
        for number, replayed in lazily(lambda number: self._replay(self._stage, number), self._chosen):
            tested += 1
            steady = same_rows(self._as_written[number], self._backwards[number])
            if not (steady and same_rows(replayed, self._full[number])):
                witnesses += self._witness(number, replayed, witnesses)
            if sum(not witness.unstable for witness in witnesses) == MOST_WITNESSES:
                break
        feature, verdict = self._feature, verdict_of(witnesses, tested)
        witnesses = sorted(witnesses, key=lambda witness: witness.unstable)[:MOST_WITNESSES]
        reason = None if tested else NO_ROWS
        return Audited(feature.name, feature.header.kind, feature.path, verdict, tested, self._count, witnesses, reason)

    def _chosen_rows(self) -> dict[int, tuple[Cutoff, Shown]]:
        spine, found = self._feature.spine, {}
        text = ", ".join(f"{quote(name)}::varchar" for name in spine.names)
        for number, time, *values in self._database.execute(
            f"select {NUMBER}, {self._feature.cutoff}::timestamp, {text} from {self._rows} where {self._is_chosen}"
        ):
            found[number] = Cutoff.of(self._feature, time), dict(zip(spine.names, values, strict=True))
        return found

    def _replay(
        self, stage: Stage, number: int, cutoff: Cutoff | None = None, hidden: SourceRowId | None = None
    ) -> list[Row]:
        sql = f"select {comparable(self._values, 'v')} from {stage.result} as v"
        return stage.run(sql, cutoff or self._spine_rows[number][0], number, hidden=hidden)

    def _whole(self, stage: Stage) -> dict[int, list[Row]]:
        on = " and ".join(f"r.{quote(name)} is not distinct from v.{quote(name)}" for name in self._feature.spine.names)
        sql = (
            f"select {NUMBER}, {comparable(self._values, 'v')} from {self._rows} as r join {stage.result} as v on {on}"
        )
        found: dict[int, list[Row]] = {number: [] for number in self._chosen}
        for number, *values in stage.run(f"{sql} where {self._is_chosen}"):
            found[number].append(tuple(values))
        return found

    @cached_property
    def _as_written(self) -> dict[int, list[Row]]:
        return self._whole(self._stage)

    @cached_property
    def _other_order(self) -> Stage:
        return Stage(self._histories, self._feature, self._through, self._rows, backwards=True)

    @cached_property
    def _backwards(self) -> dict[int, list[Row]]:
        return self._whole(self._other_order)

    @cached_property
    def _full(self) -> dict[int, list[Row]]:
        if self._given is None:
            return self._as_written
        sql = f"select {comparable(self._values, 'v')} from {typed('__given', self._values)} as v"
        values = self._database.execute(sql, __given=self._given.take(self._chosen))
        return {number: [row] for number, row in zip(self._chosen, values, strict=True)}

    def _witness(self, number: int, replayed: list[Row], earlier: list[Witness]) -> list[Witness]:
        """Of a column that leaks or, failing that and enough earlier ones, of one that is unstable."""
        spine_row, unstable = self._spine_rows[number][1], []
        entity = {name: value for name, value in spine_row.items() if name not in (AS_OF, MATURES_AT)}
        alone_backwards = self._replay(self._other_order, number)
        runs = _Runs(self._full[number], self._as_written[number], self._backwards[number], replayed, alone_backwards)
        for place, (name, _) in enumerate(self._values.columns):
            column = runs.column(place)
            if (other := column.odd_one()) is None:
                continue
            who = entity, spine_row[AS_OF] or "", spine_row[self._feature.cutoff] or "", name, _shown(column.full)
            if column.is_unstable():
                unstable.append(
                    Witness(*who, _shown(other), "It depends on the order of rows, or on chance", unstable=True)
                )
            elif not same_rows(column.alone, column.full):
                cause = self._cause(number, place, entity, column.alone, column.written)
                return [Witness(*who, _shown(column.alone), *cause)]
        return unstable[: len(earlier) < MOST_WITNESSES]

    def _cause(
        self, number: int, place: int, entity: Shown, alone: list[Row], written: list[Row]
    ) -> tuple[str, list[SourceRow]]:
        def replay(cutoff: Cutoff, hidden: SourceRowId | None) -> list[Row]:
            return [row[place : place + 1] for row in self._replay(self._stage, number, cutoff, hidden)]

        future, cutoff = Future(self._histories, self._feature, self._through), self._spine_rows[number][0]
        if rows := future.responsible(cutoff, entity, replay, lambda answer: not same_rows(answer, alone)):
            return "It uses what was not yet known", rows
        if alike(alone, written):
            return "The full run does not give what the SQL as written gives", []
        return "It depends on the other spine rows, on the wall clock, or on an outcome whose clock is NULL", []


def _shown(values: list[Row]) -> str | None:
    return shown(values[0][0] if len(values) == 1 else [value for (value,) in values])
