"""Check that entrants made the same table. One column is in memory at a time."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.scenarios import Scenario

RELATIVE_TOLERANCE = 1e-9


class _Table:
    def __init__(self, files: list[Path]) -> None:
        self._files = files
        # Timefence puts the feature's name before each value's.
        self.names = {name.rpartition("__")[2]: name for name in pq.read_schema(files[0]).names}
        self._order = pc.sort_indices(self._read("id"))

    def __len__(self) -> int:
        return len(self._order)

    def column(self, name: str) -> pa.Array:
        """In order of `id`."""
        return self._read(name).take(self._order)

    def _read(self, name: str) -> pa.Array:
        return pq.read_table(self._files, columns=[self.names[name]], partitioning=None).column(0).combine_chunks()


def differences(scenario: Scenario, reference: list[Path], outputs: Mapping[str, list[Path]]) -> dict[str, str]:
    """For each output that is not the reference's table, the first way in which it differs."""
    expected = _Table(reference)
    tables = {name: _Table(files) for name, files in outputs.items()}
    found = {
        name: f"{len(table):,} rows, not {scenario.rows:,}"
        for name, table in tables.items()
        if len(table) != scenario.rows
    }
    for column in ("id", "customer", "as_of", *scenario.value_names):
        wanted = expected.column(column)
        for name, table in tables.items():
            if name in found:
                continue
            if column not in table.names:
                found[name] = f"no column `{column}`"
            elif difference := _difference(wanted, table.column(column)):
                found[name] = f"`{column}` {difference}"
    return found


def _difference(wanted: pa.Array, actual: pa.Array) -> str | None:
    if len(wanted) != len(actual):
        return f"has {len(actual):,} rows, and the reference {len(wanted):,}"
    if pa.types.is_floating(wanted.type) or pa.types.is_floating(actual.type):
        left, right = (column.cast(pa.float64()).fill_null(0).to_numpy() for column in (actual, wanted))
        equal = np.isclose(left, right, rtol=RELATIVE_TOLERANCE, atol=0)
    else:
        equal = _flags(pc.equal(wanted, actual.cast(wanted.type)).fill_null(True))
    wrong = np.flatnonzero(~equal | (_flags(wanted.is_null()) != _flags(actual.is_null())))
    if not len(wrong):
        return None
    row = int(wrong[0])
    return f"differs in {len(wrong):,} rows. At id {row} it is {actual[row].as_py()}, not {wanted[row].as_py()}"


def _flags(column: pa.Array) -> np.ndarray:
    return column.to_numpy(zero_copy_only=False)
