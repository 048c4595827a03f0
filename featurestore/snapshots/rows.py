"""A dataset's own rows, in a repeatable order and with their splits."""

import datetime as dt

import numpy as np
import pyarrow as pa

from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF, DATE, VARCHAR, Schema
from featurestore.definitions.definition import REFS
from featurestore.definitions.sql import quoted, to_sql
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.rows import ROW, Rows
from featurestore.engine.sources import Sources, end_of
from featurestore.errors import DataError, listed
from featurestore.snapshots.calendar import split_sql
from featurestore.storage.arrays import Array, Mask, in_order, micros, take, to_arrow, values_of
from featurestore.storage.database import Database, typed
from featurestore.storage.parallel import in_parallel


def rows_schema(dataset: CompiledDataset) -> Schema:
    return dataset.outputs + Schema(((SPLIT, VARCHAR),))


def rows_sql(dataset: CompiledDataset, checks: Checks) -> str:
    return with_splits(dataset, f"({selected_sql(dataset, checks.sources, checks.through)})")


def selected_sql(dataset: CompiledDataset, sources: Sources, through: dt.date | None) -> str:
    tables = {f"{REFS}.{source.name}": sources.relation(source, through) for source in dataset.sources}
    in_time = f"where {AS_OF} < {end_of(through)} or {AS_OF} is null" if through else ""
    return f"from ({to_sql(dataset.query, tables)}) {in_time}"


def with_splits(dataset: CompiledDataset, rows: str) -> str:
    return f"select {quoted(dataset.outputs.names)}, {split_sql(dataset.header)} as {SPLIT} from {rows}"


def order_columns(dataset: CompiledDataset) -> list[str]:
    return list(dict.fromkeys((AS_OF, *(dataset.header.key or dataset.outputs.names))))


def order_sql(dataset: CompiledDataset) -> str:
    return quoted(order_columns(dataset))


def rows_in_order(dataset: CompiledDataset, checks: Checks) -> Rows:
    database, schema, sql = checks.sources.database, rows_schema(dataset), rows_sql(dataset, checks)
    if schema.types[AS_OF] == DATE:
        return Rows(database.table(f"{sql} order by {order_sql(dataset)}"), schema)
    # Timestamps seldom tie and often come sorted, so NumPy orders them and DuckDB only the ties.
    rows = Rows(database.table(sql), schema)
    by_time, times = in_order(micros(rows.table[AS_OF]))
    order = np.arange(len(rows)) if by_time is None else by_time
    if len(places := np.flatnonzero(_shares_its_time(times))):
        tied = rows.table.take(to_arrow(order[places])).append_column(ROW, to_arrow(order[places]))
        relation = typed("__tied", schema + Schema(((ROW, ""),)))
        order[places] = values_of(
            database.table(f"select {ROW} from {relation} order by {order_sql(dataset)}", __tied=tied).column(0)
        )
    return (
        rows
        if (order[1:] > order[:-1]).all()
        else Rows(pa.table(in_parallel(lambda column: take(column, order), rows.table.columns), schema.names), schema)
    )


def _shares_its_time(times: Array) -> Mask:
    """Of times that are in order."""
    tied: Mask = times[1:] == times[:-1]
    shares: Mask = np.r_[tied, False] | np.r_[False, tied]
    return shares[: len(times)]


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
        shares_as_of = to_arrow(_shares_its_time(times))
        suspects = rows.table.select(list(dict.fromkeys((*key, AS_OF)))).filter(shares_as_of)
        names = quoted(suspects.column_names)
        repeats = f'select {names}, count(*) as "rows" from __rows group by {names} having count(*) > 1'
        if suspects.num_rows and (found := database.examples(repeats, __rows=suspects)):
            cure = "Look for a join that repeats rows, or correct `key`."
            raise DataError(f"{dataset.path}: The key {listed(key)} is not unique with `as_of`. {cure}{found}")
