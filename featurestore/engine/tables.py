"""Arrow tables of values, put together and made ready for users."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import pyarrow as pa

from featurestore.definitions.catalog import Schema


def side_by_side(tables: Sequence[pa.Table]) -> pa.Table:
    names = [name for table in tables for name in table.column_names]
    return pa.Table.from_arrays([column for table in tables for column in table.columns], names)


def for_users(table: pa.Table, schema: Schema) -> pa.Table:
    """With names as they were spelt, and with sums of integers in 64 bits unless a value needs more."""
    columns = table.columns
    for place, (_, type) in enumerate(schema.columns):
        if type == "HUGEINT" and columns[place].type != pa.int64():
            with contextlib.suppress(pa.ArrowInvalid):
                columns[place] = columns[place].cast(pa.int64())
    return pa.Table.from_arrays(columns, [name for name, _ in schema.columns])
