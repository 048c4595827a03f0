"""The rows that values are computed for."""

import datetime as dt
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from featurestore.definitions.catalog import AS_OF, DATE, Schema
from featurestore.definitions.durations import DAY
from featurestore.storage.arrays import micros, to_arrow
from featurestore.storage.digests import digest, table_digest

ROW = "__row"


@dataclass(eq=False)
class Rows:
    """Columns have folded names, and `as_of` is never NULL. Values are handed back in this order."""

    table: pa.Table
    schema: Schema
    _digests: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.table = self.table.combine_chunks()

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def numbered(self, names: list[str]) -> pa.Table:
        return self.table.select(names).append_column(ROW, to_arrow(np.arange(len(self))))

    def digest_of(self, names: list[str]) -> str:
        for name in names:
            if name not in self._digests:
                self._digests[name] = table_digest(self.table.select([name]))
        return digest([self._digests[name] for name in names])

    @cached_property
    def has_times_of_day(self) -> bool:
        as_of = micros(self.table[AS_OF])
        return self.schema.types[AS_OF] != DATE and any((part % DAY).any() for part in (as_of[:1000], as_of))

    def latest(self, name: str) -> dt.datetime:
        return dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=int(micros(self.table[name]).max(initial=0)))
