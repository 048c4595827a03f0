"""Measure featurestore alone, as a whole process: its growth, its memory limit and its fixed costs."""

import argparse
import itertools
import json
import random
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import CHECKOUT, machine
from benchmarks.arguments import positive_integer, positive_number
from benchmarks.definitions import empty_folder, history_query, project_folder
from benchmarks.markdown import memory, seconds, table
from benchmarks.processes import Failed, Measurement, run_featurestore
from benchmarks.scenarios import Scenario

Rows = Iterator[list[str]]
_CASES = CHECKOUT / "tests" / "cases"


@dataclass(frozen=True)
class Effort:
    scale: float
    runs: int

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def median(self, run: Callable[[], Measurement]) -> Measurement:
        """After a warm-up, which fills the caches of the disk, of Python and of Numba."""
        times, peaks = zip(*[run() for _ in range(self.runs + 1)][1:], strict=True)
        return Measurement(statistics.median(times), max(peaks))


def growth(effort: Effort) -> Rows:
    for histories, keys in (("skewed", "skewed keys"), ("one key", "all on one key")):
        times = []
        for rows in (effort.scaled(300_000), effort.scaled(3_000_000)):
            with project_folder(Scenario("history", rows, histories)) as folder:
                measured = effort.median(lambda: _build_afresh(folder))
            times.append(measured.seconds)
            yield _row(f"Build {rows:,} invoices, {keys}", measured)
        yield [f"Ten times the rows, {keys}", f"{times[1] / times[0]:.1f}x", ""]


def memory_limit(effort: Effort) -> Rows:
    rows = effort.scaled(30_000_000)
    with project_folder(Scenario("history", rows)) as folder:
        measured = run_featurestore(folder, "build", "--memory-limit", "2GB")
    yield _row(f"Build {rows:,} invoices with `--memory-limit 2GB`, one run", measured)


def rebuild(effort: Effort) -> Rows:
    rows = effort.scaled(1_000_000)
    with project_folder(Scenario("history", rows)) as folder:
        yield _row(
            f"Build {rows:,} invoices again, unchanged", effort.median(lambda: run_featurestore(folder, "build"))
        )


def startup(effort: Effort) -> Rows:
    def build_starter() -> Measurement:
        with empty_folder() as folder:
            run_featurestore(folder, "init")
            return run_featurestore(folder, "build")

    yield _row("Build a fresh `featurestore init` project", effort.median(build_starter))
    yield _row("`featurestore --help`", effort.median(lambda: run_featurestore(CHECKOUT, "--help")))


def lint(effort: Effort) -> Rows:
    for pattern in ("safe/*/*.sql", "*/*/*.sql"):
        cases = sorted((_CASES / "leaks").glob(pattern))
        random.Random(0).shuffle(cases)
        copies = list(itertools.islice(itertools.cycle(cases), effort.scaled(500)))
        leaky = sum(case.parent.parent.name == "leaky" for case in copies)
        with empty_folder() as folder:
            for part in ("seeds", "sql"):
                shutil.copytree(_CASES / "world" / part, folder / part)
            for number, case in enumerate(copies):
                shutil.copy(case, folder / "sql" / f"{case.stem}_{number}.sql")
            # Some safe cases are beyond the prover, so even those may exit with 1.
            rejected = _count_rejected(folder)
            measured = _lint(effort, folder, exit_code=1 if rejected else 0)
        mix = f"{leaky} leaky" if leaky else "all safe"
        yield _row(f"Lint {len(copies):,} definitions, {mix} ({rejected} rejected)", measured)

    # A query of one value has as many lines as the header and the rest of the query do.
    other_lines = history_query(1, "", "").count("\n")
    values = max(1, effort.scaled(3_000) - other_lines)
    with project_folder(Scenario("history", rows=100, values=values)) as folder:
        title = f"Lint one definition of {values + other_lines:,} lines, an aggregate on each"
        yield _row(title, _lint(effort, folder, exit_code=0))


MEASURES = {"growth": growth, "memory": memory_limit, "rebuild": rebuild, "startup": startup, "lint": lint}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.limits", description=__doc__)
    add = parser.add_argument
    add("--scale", type=positive_number, default=1, metavar="X", help="multiply rows, definitions and lines by this")
    add("--runs", type=positive_integer, default=3, metavar="N", help="timed runs after the warm-up (default: 3)")
    add("--only", nargs="+", choices=MEASURES, default=list(MEASURES), metavar="NAME", help=f"of {', '.join(MEASURES)}")
    options = parser.parse_args()

    rows, failed = [], False
    for name in options.only:
        try:
            for row in MEASURES[name](Effort(options.scale, options.runs)):
                print(f"{row[0]}: {row[1]}", file=sys.stderr)
                rows.append(row)
        except Failed as error:
            print(error, file=sys.stderr)
            rows.append([name, "failed", ""])
            failed = True
    print(f"{machine.describe()}\n\n{table(['Whole process', 'Time', 'Peak resident size'], rows)}")
    return int(failed)


def _build_afresh(folder: Path) -> Measurement:
    shutil.rmtree(folder / ".featurestore", ignore_errors=True)
    return run_featurestore(folder, "build", "--full-refresh")


def _lint(effort: Effort, folder: Path, exit_code: int) -> Measurement:
    def afresh() -> Measurement:
        # As in CI, where nothing is left from an earlier run.
        shutil.rmtree(folder / ".featurestore", ignore_errors=True)
        return run_featurestore(folder, "lint", exit_code=exit_code)

    return effort.median(afresh)


def _count_rejected(folder: Path) -> int:
    command = [sys.executable, "-m", "featurestore", "lint", "--output-format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    try:
        return sum(definition["verdict"] == "rejected" for definition in json.loads(done.stdout)["definitions"])
    except ValueError, KeyError:
        raise Failed(f"`featurestore lint` gave no verdicts:\n{done.stdout}{done.stderr}") from None


def _row(title: str, measured: Measurement) -> list[str]:
    return [title, seconds(measured.seconds), memory(measured.peak_bytes)]


if __name__ == "__main__":
    sys.exit(main())
