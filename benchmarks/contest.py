"""Run the entrants of a scenario in turn, and compare their tables."""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from benchmarks.comparison import differences
from benchmarks.data import write_inputs
from benchmarks.entrants import OURS, PEERS, Entrant
from benchmarks.processes import Failed
from benchmarks.scenarios import Scenario
from benchmarks.worker import Worker

# Slow runs vary little, and repeating them all would take over an hour. Unless the contest is thorough, an entrant
# stops once its timed runs add up to ENOUGH_SECONDS, and a slow peer that is far behind another runs only once.
ENOUGH_SECONDS = 10
SLOW_SECONDS = 3
FAR_BEHIND = 2


class Status(StrEnum):
    FINISHED = "finished"
    TIMED_OUT = "timed out"
    SKIPPED = "skipped"
    INEXPRESSIBLE = "n/a"
    NOT_INSTALLED = "not installed"
    FAILED = "failed"
    WRONG = "wrong"


@dataclass
class Result:
    status: Status = Status.FINISHED
    runs: list[float] = field(default_factory=list)
    """In seconds, the warm-up first."""
    peak_bytes: int = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs[1:] or self.runs)


Results = dict[Entrant, Result]


def fastest_peer(results: Results) -> Entrant | None:
    finished = [peer for peer, result in results.items() if peer not in OURS and result.status is Status.FINISHED]
    return min(finished, key=lambda peer: results[peer].seconds, default=None)


class Contest:
    def __init__(self, pythons: Mapping[Entrant, Path | None], runs: int, timeout: float, thorough: bool) -> None:
        self._pythons, self._runs, self._timeout, self._thorough = pythons, runs, timeout, thorough
        self._too_hard: dict[Entrant, list[Scenario]] = defaultdict(list)

    def hold(self, scenario: Scenario) -> Results:
        results = {entrant: Result(self._status_beforehand(entrant, scenario)) for entrant in self._pythons}
        with tempfile.TemporaryDirectory(prefix="benchmark-") as name, ExitStack() as running:
            folder = Path(name)
            write_inputs(scenario, folder)
            workers = {}
            for entrant, python in self._pythons.items():
                if python and results[entrant].status is Status.FINISHED:
                    workers[entrant] = worker = Worker(entrant, python, scenario, folder)
                    running.callback(worker.stop)
                    with self._recording(entrant, worker, scenario, results[entrant]):
                        worker.wait_until_ready()
            self._take_turns(workers, scenario, results)
            _compare(workers, scenario, results, folder)
        return results

    def _status_beforehand(self, entrant: Entrant, scenario: Scenario) -> Status:
        if scenario.workload not in entrant.workloads:
            return Status.INEXPRESSIBLE
        if self._pythons[entrant] is None:
            return Status.NOT_INSTALLED
        if any(scenario.is_no_easier_than(other) for other in self._too_hard[entrant]):
            return Status.SKIPPED
        return Status.FINISHED

    def _take_turns(self, workers: dict[Entrant, Worker], scenario: Scenario, results: Results) -> None:
        """Interleaved, so that a slow spell of the machine falls on all of them."""
        remaining = dict(workers)
        while remaining:
            for entrant, worker in remaining.items():
                if (result := results[entrant]).status is Status.FINISHED:
                    with self._recording(entrant, worker, scenario, result):
                        seconds, result.peak_bytes = worker.run(self._timeout)
                        result.runs.append(seconds)
                        _log(f"  {entrant.title}: {seconds:.2f} s")
            for entrant in [entrant for entrant in remaining if self._is_done(entrant, results)]:
                remaining.pop(entrant).stop()

    def _is_done(self, entrant: Entrant, results: Results) -> bool:
        result = results[entrant]
        if result.status is not Status.FINISHED or len(result.runs) > self._runs:
            return True
        if self._thorough:
            return False
        leader = fastest_peer(results)
        if leader and entrant not in OURS and result.seconds > max(SLOW_SECONDS, FAR_BEHIND * results[leader].seconds):
            return True
        return sum(result.runs[1:]) >= ENOUGH_SECONDS

    @contextmanager
    def _recording(self, entrant: Entrant, worker: Worker, scenario: Scenario, result: Result) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            worker.stop()
            result.status = Status.TIMED_OUT
            self._too_hard[entrant].append(scenario)
            _log(f"  {entrant.title}: stopped after {self._timeout:g} s")
        except Failed as error:
            worker.stop()
            result.status = Status.FAILED
            _log(f"  {entrant.title} failed:\n{error}")


def _compare(workers: dict[Entrant, Worker], scenario: Scenario, results: Results, folder: Path) -> None:
    finished = {entrant.name: entrant for entrant in workers if results[entrant].status is Status.FINISHED}
    if not finished:
        return
    outputs = {name: workers[entrant].output_files for name, entrant in finished.items()}
    reference = next((peer for name, peer in PEERS.items() if name in finished), None)
    files = outputs.pop(reference.name) if reference else _untimed_reference(scenario, folder)
    _log(f"  comparing with {reference.title if reference else 'an untimed run of DuckDB'}")
    for name, difference in differences(scenario, files, outputs).items():
        results[finished[name]].status = Status.WRONG
        _log(f"  {finished[name].title} is wrong: {difference}")


def _untimed_reference(scenario: Scenario, folder: Path) -> list[Path]:
    worker = Worker(Entrant("reference", "", PEERS["duckdb"].module, "duckdb"), Path(sys.executable), scenario, folder)
    try:
        worker.wait_until_ready()
        worker.run(timeout=None)
    finally:
        worker.stop()
    return worker.output_files


def _log(message: str) -> None:
    print(message, file=sys.stderr)
