"""featurestore in a warm process. Lint, hashing, the checks of the data and writing are all counted."""

from pathlib import Path

from benchmarks.definitions import DATASET, write_project
from benchmarks.scenarios import Scenario
from featurestore import Project


def prepare(scenario: Scenario) -> None:
    write_project(scenario, Path())


def _build(scenario: Scenario) -> None:
    Project(".").build(DATASET, full_refresh=True)


history = lookup = _build
