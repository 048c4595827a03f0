"""Build a table that does not fit in memory: values a bucket of entities at a time, then rows a range at a time.

The law is what allows this. A proved value does not depend on which other rows are asked for.
"""

import gc
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from featurestore.compiler.shapes import SPLIT, needed_columns
from featurestore.definitions.catalog import AS_OF, Schema
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.compiled import CompiledDataset, CompiledFeature
from featurestore.engine.histories import BATCH_ROWS, Buckets
from featurestore.engine.rows import ROW, Rows
from featurestore.engine.sources import Sources
from featurestore.engine.tables import for_users, side_by_side
from featurestore.snapshots.rows import rows_schema
from featurestore.storage.arrays import to_arrow, values_of
from featurestore.storage.memory import bytes_per_row
from featurestore.storage.spool import Spool

log = logging.getLogger("featurestore")
Compute = Callable[[Rows, Sequence[CompiledFeature], Buckets], list[pa.Table]]
_LEAST_RANGE_ROWS = 1000


def bytes_needed(features: Sequence[CompiledFeature], columns: Schema, rows: int, sources: Sources) -> int:
    """Roughly the memory that computing these features takes, outside DuckDB."""
    needed = {c: None for feature in features for c in feature.lineage() if isinstance(c, CompiledFeature)}
    histories = {source: None for feature in needed for source in feature.sources}
    per_row = bytes_per_row(columns) + sum(bytes_per_row(feature.values) for feature in needed)
    return rows * per_row + sum(sources.size(source) * bytes_per_row(source.table.schema) for source in histories)


def bytes_to_write(dataset: CompiledDataset) -> int:
    """For each row."""
    schemas = [rows_schema(dataset), *(feature.values for feature in (*dataset.features, *dataset.labels))]
    return 2 * sum(map(bytes_per_row, schemas))


def columns_for(features: Sequence[CompiledFeature], dataset: CompiledDataset) -> Schema:
    """Those of the dataset's that these features and labels need."""
    names = [name for feature in features for name in needed_columns(feature.header)]
    return rows_schema(dataset).only(names + [SPLIT] * bool(dataset.labels))


@dataclass
class _Group:
    """Features of one entity, with the rows that they need, by bucket, and their values, by range."""

    features: list[CompiledFeature]
    columns: Schema
    buckets: Buckets
    rows: Spool
    values: Spool

    @property
    def number_sql(self) -> str:
        # Without an entity any rows can go together, and those of one as_of have the same values.
        by = self.buckets.entity or {AS_OF: self.columns.types[AS_OF]}
        return Buckets(by, self.buckets.count, self.buckets.folder).number_sql(list(map(quote, by)))


class BucketedBuild:
    def __init__(self, dataset: CompiledDataset, sources: Sources, rows: int, budget: int, folder: Path) -> None:
        self._dataset, self._database, self._schema = dataset, sources.database, rows_schema(dataset)
        self._rows, self._count = Spool(folder), 0
        self._range_rows = max(budget // bytes_to_write(dataset), _LEAST_RANGE_ROWS)
        self._groups = []
        for (entity, waived), features in _by_entity([*dataset.features, *dataset.labels]).items():
            columns = columns_for(features, dataset)
            # A waived value may depend on the other rows, so it is given them all at once.
            count = 1 if waived else math.ceil(bytes_needed(features, columns, rows, sources) / budget)
            buckets = Buckets(self._schema.only(entity).types, max(count, 1), folder)
            self._groups.append(_Group(features, columns, buckets, Spool(folder), Spool(folder)))

    def deal_rows(self, sql: str, check: Callable[[Rows], None]) -> None:
        names, previous = self._schema.names, None
        numbers = "".join(f", {group.number_sql}" for group in self._groups)
        for batch in self._database.batches(
            f"select {quoted(names)}{numbers} from ({sql})", min(BATCH_ROWS, self._range_rows)
        ):
            table, places = batch.select(range(len(names))), np.arange(self._count, self._count + batch.num_rows)
            # With the row before, since a repeated key can straddle two batches.
            check(Rows(table if previous is None else pa.concat_tables([previous, table]), self._schema))
            self._rows.add(table, places // self._range_rows)
            for place, group in enumerate(self._groups, len(names)):
                group.rows.add(
                    table.select(group.columns.names).append_column(ROW, to_arrow(places)),
                    values_of(batch.column(place)),
                )
            previous, self._count = table.slice(max(table.num_rows - 1, 0)), self._count + batch.num_rows

    def compute(self, compute: Compute) -> None:
        for group in self._groups:
            for number in range(group.buckets.count):
                log.info("Bucket %d of %d", number + 1, group.buckets.count)
                group.buckets.current, table = number, group.rows.pile(number)
                rows = Rows(table.drop_columns([ROW]), group.columns)
                values = side_by_side([table.select([ROW]), *compute(rows, group.features, group.buckets)])
                group.values.add(values, values_of(table[ROW]) // self._range_rows)
                del table, rows, values
                gc.collect()  # A sweep's arrays are held in cycles, which the command line seldom collects.
                pa.default_memory_pool().release_unused()
            for spool in (group.rows, *group.buckets.spools.values()):
                spool.remove()

    def ranges(self) -> Iterator[pa.Table]:
        """The whole table, in order."""
        names = [name for feature in (*self._dataset.features, *self._dataset.labels) for name in feature.columns]
        for number in range(max(math.ceil(self._count / self._range_rows), 1)):
            values = side_by_side([by_place(group.values.pile(number)) for group in self._groups])
            yield side_by_side([for_users(self._rows.pile(number), self._schema), values.select(names)])


def _by_entity(features: Sequence[CompiledFeature]) -> dict[tuple[tuple[str, ...], bool], list[CompiledFeature]]:
    groups = defaultdict(list)
    for feature in features:
        waived = any(compiled.has_waived_errors for compiled in feature.lineage())
        groups[tuple(sorted(feature.header.entity)), waived].append(feature)
    return groups


def by_place(values: pa.Table) -> pa.Table:
    """Neighbouring rows, put in the order of their column ROW, which is dropped."""
    places = values_of(values[ROW])
    order = np.empty(len(places), np.int64)
    order[places - places.min(initial=2**62)] = np.arange(len(places))
    return values.drop_columns([ROW]).take(to_arrow(order))
