"""Parquet files as one relation, or as runs of their rows that can be read apart."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

lazy import pyarrow.parquet as pq

from featurestore.storage.database import Database, no_rows, parquet_files
from featurestore.storage.parallel import in_parallel

_ROW_IN_FILE = "file_row_number"


@dataclass(frozen=True)
class StoredFiles:
    paths: Sequence[Path]
    partition_types: Mapping[str, str] = field(default_factory=dict)

    @property
    def relation(self) -> str:
        return parquet_files(self.paths, self.partition_types)

    @cached_property
    def counts(self) -> list[int]:
        return in_parallel(lambda path: int(pq.read_metadata(path).num_rows), self.paths)

    def slices(self, database: Database, rows: int) -> Iterator[tuple[str, int, int]]:
        """Relations of about this many rows, in order, each with the numbers of rows before it and in it."""
        schema, before = database.describe(f"from {self.relation}"), 0
        # A column of the user's would hide DuckDB's own.
        for parts, count in self._runs(rows, can_cut=_ROW_IN_FILE not in schema.types):
            # The first branch gives every slice the columns and types of all the files.
            yield f"({' union all by name '.join([f'from {no_rows(schema)}', *parts])})", before, count
            before += count

    def _runs(self, rows: int, can_cut: bool) -> Iterator[tuple[list[str], int]]:
        parts: list[str] = []
        gathered = 0
        for path, count in zip(self.paths, self.counts, strict=True):
            whole = f"from {parquet_files([path], self.partition_types)}"
            size = max(math.ceil(count / math.ceil(count / rows)) if can_cut and count else count, 1)
            for start in range(0, count, size):
                length = min(size, count - start)
                if parts and (gathered + length > rows or len(parts) >= 100):
                    yield parts, gathered
                    parts, gathered = [], 0
                cut = f" where {_ROW_IN_FILE} >= {start} and {_ROW_IN_FILE} < {start + length}"
                parts.append(whole + cut * (length < count))
                gathered += length
        yield parts, gathered
