"""Arrow tables of values, put together and made ready for users."""

import contextlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from featurestore.definitions.catalog import Schema
from featurestore.definitions.durations import DAY
from featurestore.storage.arrays import to_arrow, validity_of, whole

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def side_by_side(tables: Sequence[pa.Table]) -> pa.Table:
    names = [name for table in tables for name in table.column_names]
    return pa.Table.from_arrays([column for table in tables for column in table.columns], names)


def for_users(table: pa.Table, schema: Schema) -> pa.Table:
    """With names as they were spelt, and types that Parquet has.

    A sum of integers is in 64 bits unless a value needs more. An interval is a duration, with months of 30 days.
    """
    columns = table.columns
    for place, (_, type) in enumerate(schema.columns):
        if pa.types.is_interval(columns[place].type):
            array = whole(columns[place])
            parts = np.frombuffer(array.buffers()[1] or b"", _INTERVAL, len(array), array.offset * _INTERVAL.itemsize)
            micros = (parts["months"] * np.int64(30) + parts["days"]) * DAY + parts["nanoseconds"] // 1000
            columns[place] = to_arrow(micros, validity_of(array), pa.duration("us"))
        if type == "HUGEINT" and columns[place].type != pa.int64():
            with contextlib.suppress(pa.ArrowInvalid):
                columns[place] = columns[place].cast(pa.int64())
    return pa.Table.from_arrays(columns, [name for name, _ in schema.columns])
