"""Replay a dataset, an instant at a time: it must have the same rows then, with the same values."""

import datetime as dt
from collections.abc import Iterator
from functools import cached_property

from featurestore.audit.anchors import anchor_clocks
from featurestore.audit.causes import Future, timed_sources
from featurestore.audit.report import MOST_WITNESSES, NO_ROWS, Audited, Notice, Witness, listing, verdict_of
from featurestore.audit.sampling import Effort, in_turn
from featurestore.audit.stage import NUMBER, Anchor, Cutoff, Histories, SourceRowId, Stage, new_name
from featurestore.audit.values import Row, comparable, same_rows, shown, unmatched
from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.rows import Rows
from featurestore.engine.sources import end_of
from featurestore.storage.database import Database, typed
from featurestore.storage.parallel import lazily

_ANCHORS_TRIED = 2
_LOOKS_AHEAD = 4


class DatasetReplay:
    def __init__(self, histories: Histories, dataset: CompiledDataset, rows: Rows, effort: Effort) -> None:
        self._histories, self._database, self._dataset, self._effort = histories, histories.database, dataset, effort
        self._through, self._anchors = dataset.header.data_through, anchor_clocks(dataset)
        self._stage, self._rows = Stage(histories, dataset, self._through, anchors=self._anchors), new_name("dataset")
        self._database.execute(
            f"create table {self._rows} as from {typed('__rows', dataset.outputs)}", __rows=rows.table
        )
        self._stamps = [
            (source.name, histories.table(source, self._through), quote(clock))
            for source in dataset.sources
            for clock in sorted(self._anchors[source.name])
        ]

    def run(self) -> Audited:
        witnesses: list[Witness] = []
        instants, tested = self._instants(), 0
        for instant, difference in lazily(self._difference, instants):
            tested += 1
            witnesses += [self._witness(instant, *difference)] if difference else []
            if len(witnesses) == MOST_WITNESSES:
                break
        count = self._database.execute(f"select count(distinct {AS_OF}) from {self._rows}")[0][0]
        dataset, reason = self._dataset, None if tested else NO_ROWS
        verdict = verdict_of(witnesses, tested)
        return Audited(dataset.name, "dataset", dataset.path, verdict, tested, max(count, tested), witnesses, reason)

    def _instants(self) -> list[dt.datetime]:
        """Survivorship can remove every row of an instant, so some are taken from the clocks and from the past."""
        present = f"select {AS_OF} from {self._rows}"
        sorts = [self._some_of(present, order=order) for order in ("", "t", "t desc", "count(*) desc, t")]
        sorts += [self._some_of(f"select {clock} from {table} except {present}") for _, table, clock in self._stamps]
        for source in timed_sources(self._dataset):
            table = self._histories.table(source, self._through)
            sorts += [
                self._some_of(f"select {quote(clock)} from {table} intersect {present}")
                for clock in source.table.clocks
            ]
        for instant in sorts[0][:_LOOKS_AHEAD]:
            sorts.append(
                self._some_of(f"select {AS_OF} from {self._stage.result} except {present}", Cutoff.at(instant))
            )
        return in_turn(sorts, self._effort.rows)

    def _some_of(self, times: str, cutoff: Cutoff | None = None, order: str = "") -> list[dt.datetime]:
        end = end_of(self._through or dt.date(9998, 1, 1))
        sql = f"""
            select t from (select t::timestamp as t from ({times}) as times(t)) where isfinite(t) and t < {end}
            group by t order by {order or self._effort.shuffled("t")} limit {self._effort.rows}
        """
        return [time for (time,) in self._stage.run(sql, cutoff)]

    def _at(self, relation: str, instant: dt.datetime) -> str:
        columns = comparable(self._dataset.outputs, "v")
        return f"select {columns} from {relation} as v where {AS_OF} = timestamp '{instant}'"

    def _replay(self, stage: Stage, cutoff: Cutoff, anchor: Anchor, hidden: SourceRowId | None = None) -> list[Row]:
        return stage.run(self._at(stage.result, cutoff.now), cutoff, anchor=anchor, hidden=hidden)

    def _single_anchors(self, instant: dt.datetime) -> Iterator[Anchor]:
        for source, table, clock in self._stamps:
            tied = f"select {NUMBER} from {table} where {clock} = timestamp '{instant}'"
            for (number,) in self._database.execute(
                f"{tied} order by {self._effort.shuffled(NUMBER)} limit {_ANCHORS_TRIED}"
            ):
                yield Anchor(source, number)

    def _difference(self, instant: dt.datetime) -> tuple[list[Row], list[Row], Anchor] | None:
        """With every row of that stamp in sight the rows must be the same. With just one, they must be among them."""
        rows, cutoff = self._database.execute(self._at(self._rows, instant)), Cutoff.at(instant)
        if not same_rows(rows, replayed := self._replay(self._stage, cutoff, Anchor())):
            return rows, replayed, Anchor()
        for anchor in anchors if len(anchors := list(self._single_anchors(instant))) > 1 else ():
            if unmatched(replayed := self._replay(self._stage, cutoff, anchor), rows):
                return rows, replayed, anchor
        return None

    @cached_property
    def _other_order(self) -> Stage:
        return Stage(self._histories, self._dataset, self._through, anchors=self._anchors, backwards=True)

    def _witness(self, instant: dt.datetime, rows: list[Row], replayed: list[Row], anchor: Anchor) -> Witness:
        names, key, cutoff = self._dataset.outputs.names, self._dataset.header.key, Cutoff.at(instant)
        in_table, in_replay = (
            [dict(zip(names, map(shown, row), strict=True)) for row in unmatched(one, other)]
            for one, other in ((rows, replayed), (replayed, rows))
        )
        first = (in_replay or in_table)[0]
        entity = {name: first[name] for name in key}
        value, then = (
            next((row for row in side if entity.items() <= row.items()), None) for side in (in_table, in_replay)
        )
        when = first[AS_OF] or ""
        if value and then and entity and (changed := [name for name in names if value[name] != then[name]]):
            sides: tuple[str | None, str | None, str | None] = changed[0], value[changed[0]], then[changed[0]]
        else:
            sides = None, f"({listing(value)})" if value else None, f"({listing(then)})" if then else None
        if not same_rows(replayed, self._replay(self._other_order, cutoff, anchor)):
            return Witness(entity, when, when, *sides, "It depends on the order of rows, or on chance", unstable=True)

        def is_changed(now: list[Row]) -> bool:
            return bool(unmatched(replayed, now)) if in_replay else not same_rows(replayed, now)

        responsible = Future(self._histories, self._dataset, self._through).responsible(
            cutoff, entity, lambda later, hidden: self._replay(self._stage, later, anchor, hidden), is_changed
        )
        cause = (
            "It uses what was not yet known"
            if responsible
            else "It depends on the wall clock, or on an outcome whose clock is NULL"
        )
        return Witness(entity, when, when, *sides, cause, responsible)


def groups_in_two_splits(database: Database, dataset: CompiledDataset, rows: Rows) -> Iterator[Notice]:
    if group := dataset.header.group:
        grouped = " or ".join(f"{quote(name)} is not null" for name in group)
        sql = f"select {quoted(group)} from __rows where {grouped} group by all having count(distinct {SPLIT}) > 1"
        if found := database.examples(sql, __rows=rows.table):
            yield Notice(
                "group-in-two-splits", "error", dataset.name, dataset.path, f"A group has rows in two splits.{found}"
            )
