"""Seeded input files. `python -m benchmarks.data SCENARIO_JSON FOLDER` writes them from a process of its own."""

import sys
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.scenarios import TIMELINES, Scenario

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_FIRST, _END = (int(np.datetime64(day, "us").astype(np.int64)) for day in ("2021-01-01", "2025-01-01"))
_MEAN_ROWS_AN_ENTITY = {"skewed": 20, "short": 5, "long": 2_000, "one key": sys.maxsize}
_ZIPF_EXPONENT = 0.7
_PAYMENT_TERM_DAYS = 30
# DuckDB's own size. One huge group could not be read in parallel.
_ROW_GROUP = 122_880


def write_inputs(scenario: Scenario, folder: Path) -> None:
    chance = np.random.default_rng(0)
    if scenario.workload == "history":
        _write(_invoices(scenario, chance), folder / "invoices.parquet", scenario, chance)
        return
    length = 2 * scenario.rows
    requests = {
        "id": np.arange(scenario.rows),
        "customer": _customers(scenario.rows, length, scenario, chance),
        "as_of": _distinct_instants(scenario.rows, chance),
    }
    _write(pa.table(requests), folder / "requests.parquet", scenario, chance)
    for name, values in TIMELINES.items():
        timeline = {
            "customer": _customers(length, length, scenario, chance),
            "updated_at": _distinct_instants(length, chance),
            **{value: chance.random(length) for value in values},
        }
        _write(pa.table(timeline), folder / f"{name}.parquet", scenario, chance)


def _invoices(scenario: Scenario, chance: np.random.Generator) -> pa.Table:
    rows = scenario.rows
    # Whole minutes, so that some rows tie and some fall exactly on a window's edge.
    minute = 60 * _SECOND
    issued = np.sort(chance.integers(_FIRST // minute, _END // minute, rows)) * minute
    wait = np.ceil(chance.lognormal(3.4, 0.6, rows) * _DAY / minute).astype(np.int64) * minute
    unpaid = (issued + wait >= _END) | (chance.random(rows) < 0.02)
    return pa.table(
        {
            "id": np.arange(rows),
            "customer": _customers(rows, rows, scenario, chance),
            "issued_at": _timestamps(issued),
            # In cents: differences of floating-point prefix sums would not pass the comparison.
            "amount": chance.integers(1_000, 500_000, rows, dtype=np.int32),
            "paid_at": _timestamps(issued + wait, missing=unpaid),
            "days_late": pa.array((wait // _DAY - _PAYMENT_TERM_DAYS).astype(np.int32), mask=unpaid),
        }
    )


def _customers(rows: int, history_rows: int, scenario: Scenario, chance: np.random.Generator) -> pa.Array:
    count = max(1, history_rows // _MEAN_ROWS_AN_ENTITY[scenario.histories])
    if scenario.histories == "skewed":
        shares = np.cumsum(np.arange(1, count + 1) ** -_ZIPF_EXPONENT)
        ranks = np.searchsorted(shares, chance.random(rows) * shares[-1])
    else:
        ranks = chance.integers(count, size=rows)
    # The busy customers are the same in every table, and their ids are scattered.
    ids = pa.array(np.random.default_rng(1).permutation(count)[ranks])
    return pc.binary_join_element_wise("customer", ids.cast(pa.string()), "-") if scenario.text_keys else ids


def _distinct_instants(rows: int, chance: np.random.Generator) -> pa.Array:
    """Rising, and never tied, since each entrant would break a tie in its own way."""
    return _timestamps(np.sort(chance.integers(_FIRST, _END - rows, rows)) + np.arange(rows))


def _timestamps(microseconds: npt.NDArray[np.int64], missing: npt.NDArray[np.bool_] | None = None) -> pa.Array:
    return pa.array(microseconds, pa.timestamp("us"), mask=missing)


def _write(table: pa.Table, path: Path, scenario: Scenario, chance: np.random.Generator) -> None:
    if scenario.shuffled:
        table = table.take(chance.permutation(table.num_rows))
    pq.write_table(table, path, row_group_size=_ROW_GROUP, compression="snappy", use_dictionary=["customer"])


if __name__ == "__main__":
    write_inputs(Scenario.from_json(sys.argv[1]), Path(sys.argv[2]))
