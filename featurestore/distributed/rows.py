"""A dataset's rows: selected in tasks, given their splits, and sorted into ranges."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from featurestore.cluster.tasks import Cluster, Task
from featurestore.definitions.sql import quote, quoted
from featurestore.distributed.dealing import columns_read, hash_sql, readable_sources, ways_of_query
from featurestore.distributed.pieces import Deal, Piece, all_of, piles_for, regrouped, store, store_query
from featurestore.distributed.queries import QueryPlan, dealing_for, plan_query, run_query
from featurestore.distributed.sources import SpreadSources
from featurestore.distributed.within_tasks import TaskChecks, TaskSources
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.rows import Rows
from featurestore.snapshots.buckets import bytes_to_write
from featurestore.snapshots.rows import (
    check_rows,
    count_rows,
    order_columns,
    order_sql,
    rows_in_order,
    rows_schema,
    selected_sql,
    with_splits,
)

_SAMPLED_FOR_EACH_RANGE = 200
_ASCENDING = "'ASC NULLS LAST'"


class Range(NamedTuple):
    """Neighbouring rows of the snapshot, stored in their order, after `start` others."""

    piece: Piece
    start: int
    has_times_of_day: bool


def plan_rows(dataset: CompiledDataset, sources: SpreadSources) -> QueryPlan:
    tables = readable_sources(dataset, sources.is_large)
    plan = plan_query(dataset, tables)
    if plan.repeats and dataset.header.data_through:
        # The rows that are left out are counted where they are selected, so equal ones must not be apart.
        return QueryPlan(ways_of_query(dataset, dataset.query, tables))
    return plan


def ranges_of(dataset: CompiledDataset, sources: SpreadSources) -> tuple[list[Range], int]:
    """The rows, checked, and how many are left out. No range is empty, unless it is the only one."""
    if not dataset.has_collation:
        pieces, left_out = _select_rows(dataset, sources)
        return _Sorter(sources.cluster, dataset).ranges(pieces), left_out

    # What is stored loses its collation, so one task does all that depends on it.
    def select(task: Task, relations: dict[str, str]) -> tuple[list[Range], int]:
        checks = TaskChecks(TaskSources(task.database, relations), dataset.header.data_through)
        return [_checked(task, dataset, rows_in_order(dataset, checks))], count_rows(dataset, checks.sources)[1]

    return run_query(sources.cluster, dataset.path, {}, sources.read_by([dataset]), select, None)[0]


def _checked(task: Task, dataset: CompiledDataset, rows: Rows) -> Range:
    check_rows(dataset, rows, task.database)
    TaskChecks(TaskSources(task.database, {}), None).before_running(dataset, rows)
    return Range(store(rows.table, task.scratch, rows.schema), 0, rows.has_times_of_day)


def _select_rows(dataset: CompiledDataset, sources: SpreadSources) -> tuple[list[Piece], int]:
    """The rows with their splits, in no order, and how many are left out."""
    cluster, plan, tables = sources.cluster, plan_rows(dataset, sources), sources.read_by([dataset])
    header, schema = dataset.header, rows_schema(dataset)
    together = header.group or (dataset.outputs.names if plan.repeats else ())

    def select(task: Task, relations: dict[str, str]) -> tuple[list[Piece], int]:
        own = TaskSources(task.database, relations)
        left_out = count_rows(dataset, own)[1] if header.data_through else 0
        rows = f"({selected_sql(dataset, own, header.data_through)})"
        return store_query(task, f"from {rows}", dataset.outputs) if together else finish(task, rows), left_out

    def finish(task: Task, rows: str) -> list[Piece]:
        return store_query(task, with_splits(dataset, plan.finished(rows)), schema)

    dealing = dealing_for(cluster, plan.ways, tables)
    selected = run_query(cluster, dataset.path, dealing, tables, select, columns_read([dataset]))
    pieces, left_out = all_of(own for own, _ in selected), sum(count for _, count in selected)
    if together:
        piles = piles_for(cluster, pieces, dataset.outputs)
        # Rows with no group have nothing to do with each other, and may be most.
        ungrouped = " and ".join(f"{quote(name)} is null" for name in together)
        pile = f"if({ungrouped}, {hash_sql(quoted(dataset.outputs.names), piles)}, {hash_sql(quoted(together), piles)})"
        deal = Deal(dataset.name, pieces, pile, dataset.path, dataset.outputs)
        pieces = all_of(regrouped(cluster, deal, piles, finish))
    return pieces, left_out


@dataclass(frozen=True)
class _Sorter:
    cluster: Cluster
    dataset: CompiledDataset

    def ranges(self, pieces: Sequence[Piece]) -> list[Range]:
        dataset, schema, rows = self.dataset, rows_schema(self.dataset), sum(piece.rows for piece in pieces)
        keyed = [piece.seen_as(f"(select *, {_sort_key(dataset)} as __order from {piece.sql})") for piece in pieces]
        cuts = self._cuts(keyed, rows, self.cluster.tasks_for(rows, rows * bytes_to_write(dataset)))

        def sort(task: Task, relation: str) -> Range:
            in_order = task.database.table(f"from {relation} order by {order_sql(dataset)}")
            return _checked(task, dataset, Rows(in_order, schema))

        done = regrouped(
            self.cluster, Deal(dataset.name, keyed, _search(cuts), dataset.path, schema), len(cuts) + 1, sort
        )
        done = [own for own in done if own.piece.rows] or done[:1]
        starts = itertools.accumulate((own.piece.rows for own in done), initial=0)
        return [own._replace(start=start) for own, start in zip(done, starts, strict=False)]

    def _cuts(self, keyed: Sequence[Piece], rows: int, ranges: int) -> list[bytes]:
        """Keys that part the rows about evenly. A row's hash decides whether it is sampled."""
        if ranges == 1:
            return []
        one_in = max(rows // (ranges * _SAMPLED_FOR_EACH_RANGE), 1)
        sampled = f"hash({order_sql(self.dataset)}) % {one_in} = 0"

        def sample(task: Task, piece: Piece) -> list[tuple[bytes]]:
            return task.database.execute(f"select distinct __order from {piece.opened(task.database)} where {sampled}")

        keys = sorted(key for found in self.cluster.run(sample, keyed) for (key,) in found)
        return sorted({keys[len(keys) * number // ranges] for number in range(1, ranges)}) if keys else []


def _sort_key(dataset: CompiledDataset) -> str:
    """Bytes that sort as the rows do."""
    return f"create_sort_key({', '.join(f'{quote(name)}, {_ASCENDING}' for name in order_columns(dataset))})"


def _search(cuts: Sequence[bytes], before: int = 0) -> str:
    """SQL for how many cuts are at or below a row's key."""
    if not cuts:
        return str(before)
    half = len(cuts) // 2
    below, above = _search(cuts[:half], before), _search(cuts[half + 1 :], before + half + 1)
    return f"case when __order < unhex('{cuts[half].hex()}') then {below} else {above} end"
