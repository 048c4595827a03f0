"""featurestore as a whole process, so starting Python and its imports are counted too."""

from pathlib import Path

from benchmarks.definitions import write_project
from benchmarks.processes import run_featurestore
from benchmarks.scenarios import Scenario


def prepare(scenario: Scenario) -> None:
    write_project(scenario, Path())


def _build(scenario: Scenario) -> None:
    run_featurestore(Path(), "build", "--full-refresh")


history = lookup = _build
