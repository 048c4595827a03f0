"""Features and labels, a bucket of entities in each task."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from featurestore.cluster.tasks import Cluster, Flow, Task
from featurestore.compiler.typed_queries import Typer
from featurestore.definitions.catalog import Schema
from featurestore.definitions.definition import REFS
from featurestore.definitions.headers import DatasetHeader
from featurestore.distributed.dealing import Dealing, columns_read, pile_sql, readable_sources, ways_of_feature
from featurestore.distributed.pieces import (
    Parcel,
    Piece,
    most_varied,
    parcel,
    parcels,
    read_stored,
    received,
    united,
    unpacked,
)
from featurestore.distributed.queries import Spread, deal_by_key
from featurestore.distributed.rows import Range
from featurestore.distributed.sources import SpreadSources
from featurestore.distributed.within_tasks import TaskChecks, TaskSources
from featurestore.engine.compiled import CompiledDataset, CompiledFeature
from featurestore.engine.features import FeatureRunner
from featurestore.engine.plain import SPINE_TABLE
from featurestore.engine.rows import ROW, Rows
from featurestore.engine.tables import side_by_side
from featurestore.snapshots.buckets import bytes_needed, columns_for
from featurestore.snapshots.columns import columns_of
from featurestore.storage.arrays import Array, to_arrow, values_of


@dataclass
class FeatureGroup:
    """Features that are computed together. With no `dealing` they run as one task."""

    dealing: Dealing | None
    features: list[CompiledFeature] = field(default_factory=list)
    whole: set[str] = field(default_factory=set)

    def admits(self, dealing: Dealing | None, whole: set[str]) -> bool:
        if not self.dealing or not dealing:
            return self.dealing == dealing
        agree = all(self.dealing.get(name, key) == key for name, key in dealing.items())
        return agree and not (whole & set(self.dealing) or self.whole & set(dealing))


def grouped(dataset: CompiledDataset, sources: SpreadSources, sample: Piece) -> list[FeatureGroup]:
    groups: list[FeatureGroup] = []
    for feature in (*dataset.features, *dataset.labels):
        tables = readable_sources(feature, sources.is_large)
        choices = ways_of_feature(feature, tables).dealings
        keys = [dealing.get(SPINE_TABLE, "") for dealing in choices]
        dealing = choices[most_varied(sources.cluster, sample, keys)] if choices else None
        whole = set(tables) - set(dealing or ())
        if not (group := next((group for group in groups if group.admits(dealing, whole)), None)):
            groups.append(group := FeatureGroup(dealing))
        group.dealing = dealing and {**(group.dealing or {}), **dealing}
        group.features.append(feature)
        group.whole |= whole
    return groups


@dataclass(frozen=True)
class Computation:
    """What a task needs to compute a group's columns. `whole` has the sources that are not dealt."""

    header: DatasetHeader
    features: Sequence[CompiledFeature]
    columns: Schema
    whole: Mapping[str, Piece]

    @classmethod
    def of(cls, group: FeatureGroup, dataset: CompiledDataset, sources: SpreadSources) -> Computation:
        whole = {
            name: united(own.pieces) for name, own in sources.read_by(group.features).items() if name in group.whole
        }
        return cls(dataset.header, group.features, columns_for(group.features, dataset), whole)

    def run(self, task: Task, table: pa.Table, dealt: Mapping[str, str]) -> list[pa.Table]:
        database = task.database
        sources = TaskSources(database, {name: own.opened(database) for name, own in self.whole.items()} | dict(dealt))
        read = (source for feature in self.features for own in feature.lineage() for source in own.sources)
        Typer(database).declare({f"{REFS}.{source.name}": source.table.schema for source in read})

        def compute(rows: Rows, wanted: Sequence[CompiledFeature], are_labels: bool) -> list[pa.Table]:
            through = self.header.data_through if are_labels else self.header.history_through
            return FeatureRunner(rows, TaskChecks(sources, through)).values(wanted)

        rows = Rows(table.select(self.columns.names), self.columns)
        return columns_of(self.features, rows, self.header, database, compute)


@dataclass(frozen=True)
class Assignment:
    """Which task computes which rows. A bucket with far more than its share of them is cut into spans of `as_of`."""

    tasks: Array
    """By range and bucket."""
    firsts: Array
    """Each bucket's first task, and then the number of tasks."""

    @classmethod
    def of(cls, counts: Array) -> Assignment:
        """From the number of rows in each range and bucket."""
        totals = counts.sum(axis=0)
        share = max(math.ceil(totals.mean()), 1)
        spans = np.where(totals > 1.5 * share, np.minimum(-(-totals // share), len(counts)), 1)
        firsts, before = np.r_[0, spans.cumsum()], counts.cumsum(axis=0) - counts
        return cls(firsts[:-1] + np.minimum(before * spans // np.maximum(totals, 1), spans - 1), firsts)


def values_flow(
    name: str, group: FeatureGroup, dataset: CompiledDataset, sources: SpreadSources, ranges: Sequence[Range]
) -> Flow:
    """Parcels of the group's columns, with each row's place, for the ranges that the rows are in."""
    cluster, computation, dealing = sources.cluster, Computation.of(group, dataset, sources), dict(group.dealing or {})
    key, rows, columns = dealing.pop(SPINE_TABLE, None), sum(own.piece.rows for own in ranges), computation.columns
    count = cluster.tasks_for(rows, bytes_needed(group.features, columns, rows, sources)) if key else 1
    bucket = pile_sql(key, columns, count) if key else "0"
    assigned = Assignment.of(_counts(cluster, ranges, bucket, count))
    tables: dict[str, Spread] = sources.read_by(group.features)
    schemas, starts = {own: tables[own].schema for own in dealing}, np.array([own.start for own in ranges])

    def send_rows(task: Task, item: tuple[Range, Array]) -> Iterator[tuple[int, Parcel]]:
        (piece, start, _), tasks = item
        table = read_stored(piece.files[0]).select(columns.names)
        table = table.append_column(ROW, to_arrow(np.arange(start, start + piece.rows)))
        if not rows:
            yield 0, parcel(SPINE_TABLE, (0,), table)
        yield from parcels(SPINE_TABLE, (start,), table, tasks[_bucket_numbers(task, piece, bucket)])

    def compute(task: Task, number: int, contents: list[Parcel]) -> Iterator[tuple[int, Parcel]]:
        came = unpacked(contents)
        if (table := came.get(SPINE_TABLE)) is not None:
            dealt = {own: received(task.database, came.get(own), schema) for own, schema in schemas.items()}
            values = side_by_side([table.select([ROW]), *computation.run(task, table, dealt)])
            if not rows:
                yield 0, parcel(name, (0,), values)
            yield from parcels(name, (number,), values, np.searchsorted(starts, values_of(table[ROW]), "right") - 1)

    firsts, read = assigned.firsts.tolist(), columns_read(group.features)
    flows = [cluster.start(send_rows, list(zip(ranges, assigned.tasks, strict=True)))]
    for own, column in dealing.items():
        deal = deal_by_key(own, tables[own], column, count, read)
        flows.append(deal.flow(cluster, lambda pile: range(firsts[pile], firsts[pile + 1])))
    return cluster.regroup(flows, firsts[-1], compute)


def _counts(cluster: Cluster, ranges: Sequence[Range], bucket: str, buckets: int) -> Array:
    if buckets == 1:
        return np.array([[own.piece.rows] for own in ranges])
    pieces = [own.piece for own in ranges]
    return np.array(
        cluster.run(lambda task, own: np.bincount(_bucket_numbers(task, own, bucket), None, buckets), pieces)
    )


def _bucket_numbers(task: Task, piece: Piece, bucket: str) -> Array:
    return values_of(task.database.table(f"select {bucket} from {piece.opened(task.database)}").column(0))
