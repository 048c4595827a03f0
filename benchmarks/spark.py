"""Time a build on a standalone Spark cluster, beside the feature's own range join in Spark SQL on the same one."""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import duckdb
import sqlglot

from benchmarks import CHECKOUT, machine
from benchmarks.arguments import positive_integer
from benchmarks.definitions import history_query, write_project
from benchmarks.markdown import memory, seconds, table
from benchmarks.processes import run_featurestore
from benchmarks.scenarios import Scenario
from benchmarks.standalone import Standalone
from featurestore import Project


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spark", description=__doc__)
    parser.add_argument("--rows", type=positive_integer, default=20_000_000)
    parser.add_argument("--histories", nargs="+", choices=["short", "skewed", "long", "one key"], default=["short"])
    parser.add_argument("--timeout", type=positive_integer, default=600, help="seconds, for Spark SQL")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name, closing(Standalone(Path(name), "4g")) as cluster:
        cluster.start()
        # The first job of each kind pays for starting the executors and loading libraries.
        _race(cluster.session, Scenario("history", 2_100_000, "short"), options.timeout)
        for histories in options.histories:
            rows.append(
                [histories, *_race(cluster.session, Scenario("history", options.rows, histories), options.timeout)]
            )
            print(*rows[-1], file=sys.stderr)
        peaks = [_peak(process) for process in ("self", cluster.session.sparkContext._gateway.proc.pid)]
    print(
        f"{machine.describe()}\n\n{table([f'{options.rows:,} invoices', 'Ours', 'Spark SQL', 'Without Spark'], rows)}"
    )
    print(f"\nThe driver's peaks: {memory(peaks[0])} in Python, and {memory(peaks[1])} in Java.")


def _peak(process: object) -> int:
    return int(re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())[0]) * 1024


def _race(session: Any, scenario: Scenario, timeout: int) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-m", "benchmarks.data", scenario.to_json(), folder], cwd=CHECKOUT, check=True)
        write_project(scenario, folder)
        began = time.perf_counter()
        snapshot = Project(folder).build(spark=session)
        ours, theirs = time.perf_counter() - began, _range_join(session, scenario, folder, timeout)
        if theirs and _totals(snapshot.path, scenario) != _totals(folder / "joined", scenario):
            raise SystemExit("The two tables differ.")
        alone = run_featurestore(folder, "build", "--full-refresh").seconds
        return [seconds(ours), seconds(theirs) if theirs else f"> {timeout} s", seconds(alone)]


def _range_join(session: Any, scenario: Scenario, folder: Path, timeout: int) -> float | None:
    query = f"""
        with spine as (select distinct customer, issued_at as as_of from invoices),
        history as ({history_query(scenario.values, "spine", "invoices")})
        select i.id, h.* from invoices as i join history as h on h.customer = i.customer and h.as_of = i.issued_at"""
    began, alarm = time.perf_counter(), threading.Timer(timeout, session.interruptAll)
    alarm.start()
    try:
        session.read.parquet(str(folder / "invoices.parquet")).createOrReplaceTempView("invoices")
        session.sql(sqlglot.transpile(query, "duckdb", "spark")[0]).write.parquet(str(folder / "joined"))
    except Exception:
        if time.perf_counter() - began < timeout:
            raise
        return None
    finally:
        alarm.cancel()
    return time.perf_counter() - began


def _totals(folder: Path, scenario: Scenario) -> list[Any]:
    """Of each value together with its row's id."""
    sums = ", ".join(f"sum(hash(id, {name}::float))" for name in scenario.value_names)
    with duckdb.connect(config={"memory_limit": "200MB"}) as database:
        return database.execute(f"select count(*), {sums} from read_parquet(?)", [f"{folder}/*.parquet"]).fetchall()


if __name__ == "__main__":
    main()
