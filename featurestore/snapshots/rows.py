"""A dataset's own rows, in a repeatable order and with their splits."""

from __future__ import annotations

import numpy as np

from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF, VARCHAR, Schema
from featurestore.definitions.definition import REFS
from featurestore.definitions.sql import quoted, to_sql
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources, end_of
from featurestore.errors import DataError, listed
from featurestore.snapshots.calendar import split_sql
from featurestore.storage.arrays import micros, to_arrow
from featurestore.storage.database import Database, typed


def rows_schema(dataset: CompiledDataset) -> Schema:
    return dataset.outputs + Schema(((SPLIT, VARCHAR),))


def rows_sql(dataset: CompiledDataset, checks: Checks) -> str:
    header, through = dataset.header, checks.through
    tables = {f"{REFS}.{source.name}": checks.sources.relation(source, through) for source in dataset.sources}
    in_time = f"where {AS_OF} < {end_of(through)} or {AS_OF} is null" if through else ""
    order = dict.fromkeys((AS_OF, *(header.key or dataset.outputs.names)))
    rows = (
        f"select {quoted(dataset.outputs.names)}, {split_sql(header)} as {SPLIT} from ({to_sql(dataset.query, tables)})"
    )
    return f"{rows} {in_time} order by {quoted(order)}"


def count_rows(dataset: CompiledDataset, sources: Sources) -> tuple[int, int]:
    """How many rows there are, and how many more the data after `data_through` would add."""
    tables = {f"{REFS}.{source.name}": sources.relation(source) for source in dataset.sources}
    later = f"{AS_OF} >= {end_of(through)}" if (through := dataset.header.data_through) else "false"
    rows, left_out = sources.database.execute(
        f"select count(*), count(*) filter ({later}) from ({to_sql(dataset.query, tables)})"
    )[0]
    return rows - left_out, left_out


def check_rows(dataset: CompiledDataset, rows: Rows, database: Database) -> None:
    """The rows must be in their order, so that those with one `as_of` are neighbours."""
    relation, key = typed("__rows", rows.schema), dataset.header.key
    times = micros(rows.table[AS_OF])
    if rows.table[AS_OF].null_count or (len(rows) and max(-times[0], times[-1]) > 2**61):
        found = database.examples(f"from {relation} where {AS_OF} is null or not isfinite({AS_OF})", __rows=rows.table)
        message = "Every row needs an `as_of`. Leave out those that have none, with `where ... is not null`."
        raise DataError(f"{dataset.path}: {message}{found}")
    if key:
        tied = times[1:] == times[:-1]
        shares_as_of = to_arrow((np.r_[tied, False] | np.r_[False, tied])[: len(rows)])
        suspects = rows.table.select(list(dict.fromkeys((*key, AS_OF)))).filter(shares_as_of)
        names = quoted(suspects.column_names)
        repeats = f'select {names}, count(*) as "rows" from __rows group by {names} having count(*) > 1'
        if suspects.num_rows and (found := database.examples(repeats, __rows=suspects)):
            cure = "Look for a join that repeats rows, or correct `key`."
            raise DataError(f"{dataset.path}: The key {listed(key)} is not unique with `as_of`. {cure}{found}")
