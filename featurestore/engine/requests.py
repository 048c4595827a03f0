"""Features for rows that a caller brings."""

from typing import Any

import pyarrow as pa
lazy import pandas as pd

from featurestore.definitions.catalog import AS_OF, DATE, TIME_TYPES, TIMESTAMP, UNTYPED, Schema, fold
from featurestore.definitions.sql import quote
from featurestore.engine.rows import Rows
from featurestore.errors import Error
from featurestore.inputs.frames import FRAME, in_microseconds, selected_columns
from featurestore.storage.database import Database, blamed_on


def requested_rows(database: Database, frame: Any, needed: dict[str, str], label: str = FRAME) -> Rows:
    """`needed` has each column that is needed, and a feature that needs it."""
    table = selected_columns(frame, needed, label)
    with blamed_on(label):
        types = database.describe("from __frame", __frame=table).types
        columns = [f"{in_microseconds(quote(name), type)} as {quote(name)}" for name, type in types.items()]
        rows = _selected(database, table, ", ".join(columns))
        if rows.schema.types[AS_OF] == UNTYPED or not len(rows):
            rows = _selected(database, rows.table, f"* replace (null::{DATE} as {AS_OF})")
        if rows.schema.types[AS_OF] not in TIME_TYPES:
            cure = "Convert it, as with `pandas.to_datetime`."
            raise Error(f"{label}: `as_of` must hold dates or timestamps, and it is {rows.schema.types[AS_OF]}. {cure}")
        if database.execute(
            f"select 1 from __rows where {AS_OF} is null or not isfinite({AS_OF}) limit 1", __rows=rows.table
        ):
            raise Error(f"{label}: `as_of` is missing in some rows. Fill it in, or drop those rows.")
        # pandas turns dates into timestamps at midnight.
        if rows.schema.types[AS_OF].startswith(TIMESTAMP) and not rows.has_times_of_day:
            rows = _selected(database, rows.table, f"* replace ({AS_OF}::date as {AS_OF})")
    return rows


def _selected(database: Database, table: pa.Table, columns: str) -> Rows:
    sql = f"select {columns} from __frame"
    schema: Schema = database.describe(sql, __frame=table)
    return Rows(database.table(sql, __frame=table), schema)


def with_values(frame: Any, values: pa.Table) -> Any:
    """The caller's frame, of the same kind and with the same rows and index, and the values after its columns."""
    present = getattr(frame, "column_names", None) or list(getattr(frame, "columns", frame))
    for name in {fold(str(name)) for name in present} & set(map(fold, values.column_names)):
        raise Error(f"The frame already has a column `{name}`, which would be added. Drop or rename it.")
    if isinstance(frame, pa.Table):
        return pa.Table.from_arrays([*frame.columns, *values.columns], [*frame.column_names, *values.column_names])
    if type(frame).__module__.startswith("polars"):
        return frame.hstack(type(frame)(values))
    frame = pd.DataFrame(frame)
    return pd.concat([frame, to_pandas(values).set_axis(frame.index)], axis=1)


def to_pandas(table: pa.Table) -> Any:
    """With types that a model can take: decimals as floats, dates as datetimes, and booleans that can be missing."""

    def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
        # Arrow's direct cast can miss the nearest float, so that 0.10 would not equal 0.1.
        return column.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(column.type) else column

    table = pa.Table.from_arrays([plain(column) for column in table.columns], table.column_names)
    frame = table.to_pandas(date_as_object=False, types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Floats cannot hold large ids, and pandas would use them for integers with NULLs.
        if pa.types.is_integer(column.type) and column.null_count and frame[name].abs().max() >= 2**53:
            frame[name] = column.to_pandas(types_mapper=pd.ArrowDtype)
    return frame
