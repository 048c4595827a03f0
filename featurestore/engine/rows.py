"""The rows that values are computed for."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from featurestore.definitions.catalog import AS_OF, DATE, Schema
from featurestore.definitions.durations import DAY
from featurestore.storage.digests import digest, table_digest

ROW = "__row"


@dataclass(eq=False)
class Rows:
    """Columns have folded names, and `as_of` is never NULL. Values are handed back in this order."""

    table: pa.Table
    schema: Schema
    _digests: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def numbered(self, names: list[str]) -> pa.Table:
        return self.table.select(names).append_column(ROW, integers(np.arange(len(self))))

    def digest_of(self, names: list[str]) -> str:
        for name in names:
            if name not in self._digests:
                self._digests[name] = table_digest(self.table.select([name]).combine_chunks())
        return digest([self._digests[name] for name in names])

    @cached_property
    def has_times_of_day(self) -> bool:
        as_of = self.table[AS_OF]
        return self.schema.types[AS_OF] != DATE and any((micros(part) % DAY).any() for part in (as_of[:1000], as_of))

    def latest(self, name: str) -> dt.datetime:
        return dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=int(micros(self.table[name]).max(initial=0)))


def integers(values: np.ndarray) -> pa.Array:
    # `pa.array` would load pandas, which takes longer than a small build.
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def booleans(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(np.packbits(values, bitorder="little"))])


def micros(times: pa.ChunkedArray) -> np.ndarray:
    """Dates or timestamps, as microseconds since 1970. A NULL has any value."""
    array = times.combine_chunks()
    is_date = pa.types.is_date32(array.type)
    data = np.frombuffer(array.buffers()[1] or b"", np.int32 if is_date else np.int64)[
        array.offset : array.offset + len(array)
    ]
    return data * np.int64(DAY) if is_date else data
