"""Time the first read of a large, clean CSV file beside DuckDB's own typed read of it."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

from benchmarks.arguments import positive_integer
from featurestore import Project

_INVOICES = """
    select n as invoice_id, 'C' || hash(n) % 200000 as customer_id,
        timestamp '2022-01-01' + to_seconds((hash(n, 1) % 90000000)::bigint) as issued_at,
        date '2022-01-01' + (hash(n, 2) % 1000)::int as due_date,
        if(n % 7 > 0, date '2022-01-01' + (hash(n, 3) % 1000)::int, null) as paid_date,
        hash(n, 4) % 1000000 / 100 as amount, hash(n, 5) % 50 as items,
        ['north', 'south', 'east', 'west'][n % 4 + 1] as region
    from range(?) as t(n)
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.text_files", description=__doc__)
    parser.add_argument("--rows", type=positive_integer, default=14_000_000)
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        path = Path(name, "invoices.csv")
        duckdb.sql(_INVOICES, params=[parser.parse_args().rows]).write_csv(str(path))
        Path(name, "sql").mkdir()
        Path(name, "sql", "invoices.sql").write_text('{{ source(static=True) }} from {{ file("invoices.csv") }}')
        project, rounds = Project(name), []
        for _ in range(5):
            project.clean()
            rounds.append([_seconds(project.lint), _seconds(project.lint), _seconds(lambda: _read_typed(path))])
        first, again, peer = map(statistics.median, zip(*rounds, strict=True))
        print(f"{path.stat().st_size / 1e9:.2f} GB: {first:.2f} s, then {again:.2f} s. DuckDB: {peer:.2f} s.")


def _read_typed(path: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute("create table invoices as from read_csv(?)", [str(path)])


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
