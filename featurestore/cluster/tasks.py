"""What a cluster does for a build, and what a task has to work with."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from featurestore.definitions.catalog import Schema
from featurestore.definitions.parsing import deep_stack
from featurestore.definitions.settings import SparkSettings
from featurestore.errors import Error
from featurestore.storage.database import Database
from featurestore.storage.files import file_errors
from featurestore.storage.memory import MemoryShares, bytes_per_row
from featurestore.version import __version__

Flow = Any
"""Work that has not run yet. What it yields is either collected, or regrouped as (pile, content) pairs."""


@dataclass(frozen=True)
class Task:
    """It may run twice, even at once, so all that it writes to `scratch` has a name of its own."""

    database: Database
    setup: TaskSetup

    @property
    def scratch(self) -> Path:
        return self.setup.scratch

    def most_rows(self, schema: Schema) -> int:
        """To hold at once. It is above a task's share, which is never exact."""
        return max(min(2 * self.setup.settings.rows_per_task, self.setup.memory.arrays // bytes_per_row(schema)), 1)


def _versions() -> str:
    return f"featurestore {__version__} with DuckDB {duckdb.__version__}"


@dataclass(frozen=True)
class TaskSetup:
    folders: Sequence[Path]
    scratch: Path
    memory: MemoryShares
    settings: SparkSettings
    versions: str = field(default_factory=_versions)

    @contextmanager
    def task(self, name: str, threads: int) -> Iterator[Task]:
        # Tasks must agree on every hash.
        if self.versions != _versions():
            raise Error(f"A worker has {_versions()}, and the driver {self.versions}. Install the same on both.")
        if not self.scratch.is_dir():
            raise Error(f"A worker cannot see {self.scratch}. Put the project on storage that all mount at one path.")
        database = Database(self.folders, self.scratch / f"spill-{name}", self.memory.duckdb, threads)
        with file_errors(), deep_stack(), closing(database):
            yield Task(database, self)


@dataclass
class Cluster(ABC):
    setup: TaskSetup

    @property
    def settings(self) -> SparkSettings:
        return self.setup.settings

    @property
    @abstractmethod
    def cores(self) -> int: ...

    @abstractmethod
    def start[Item](self, work: Callable[[Task, Item], Iterable[Any]], items: Sequence[Item]) -> Flow:
        """`work` for each item, in any task."""

    @abstractmethod
    def regroup(self, flows: Sequence[Flow], piles: int, work: Callable[[Task, int, list[Any]], Iterable[Any]]) -> Flow:
        """A task for each pile, which is given its number and its contents, in any order."""

    @abstractmethod
    def collect(self, flow: Flow) -> list[Any]:
        """In order of task. A task's Error is raised here."""

    @abstractmethod
    def copy_table(self, table: str, folder: Path) -> list[Path]:
        """Have the workers write a table of the catalogue as Parquet, so that a build sees one state of it."""

    def run[Item, Result](self, work: Callable[[Task, Item], Result], items: Sequence[Item]) -> list[Result]:
        return self.collect(self.start(lambda task, item: [work(task, item)], items))

    def tasks_for(self, rows: int, bytes_needed: int) -> int:
        least = max(rows / self.settings.rows_per_task, bytes_needed / self.setup.memory.arrays)
        return 1 if least <= 1 else self.cores * math.ceil(least / self.cores)
