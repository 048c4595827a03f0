"""Rows dealt into numbered piles on disk, for work that does not fit in memory."""

import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from featurestore.storage.arrays import Array, to_arrow


def by_pile(table: pa.Table, piles: Array) -> Iterator[tuple[int, pa.Table]]:
    """Each pile that has rows, and those rows in their order."""
    if (piles[1:] < piles[:-1]).any():
        order = np.argsort(piles.astype(np.min_scalar_type(piles.max())), kind="stable")
        table, piles = table.take(to_arrow(order)), piles[order]
    starts = [0, *(np.flatnonzero(piles[1:] != piles[:-1]) + 1).tolist(), len(piles)]
    for start, end in zip(starts, starts[1:] if len(piles) else (), strict=False):
        yield int(piles[start]), table.slice(start, end - start)


class Spool:
    """Each pile keeps its rows in the order in which they were added."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{uuid.uuid4().hex}.spool"
        self._places: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.schema: pa.Schema | None = None
        """Wide enough for all that has been added."""

    def add(self, table: pa.Table, piles: Array) -> None:
        self.schema = pa.unify_schemas([self.schema or table.schema, table.schema], promote_options="permissive")
        with pa.OSFile(str(self._path), "ab") as file:
            for pile, rows in by_pile(table, piles):
                offset = file.tell()
                with pa.ipc.new_stream(file, table.schema) as writer:
                    writer.write_table(rows)
                self._places[pile].append((offset, file.tell() - offset))

    def pile(self, number: int) -> pa.Table:
        assert self.schema is not None
        with pa.OSFile(str(self._path)) as file:
            parts = [pa.ipc.open_stream(file.read_at(size, offset)).read_all() for offset, size in self._places[number]]
        return pa.concat_tables([part.cast(self.schema) for part in parts] or [self.schema.empty_table()])

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
