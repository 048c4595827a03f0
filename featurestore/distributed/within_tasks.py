"""Sources and their checks, for code that runs in a task and has only a share of the rows."""

from collections.abc import Mapping

from featurestore.definitions.definition import REFS
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import Compiled, CompiledSource
from featurestore.engine.sources import Sources
from featurestore.storage.database import Database


class TaskSources(Sources):
    """`relations` has the task's share of each."""

    are_whole = False

    def __init__(self, database: Database, relations: Mapping[str, str]) -> None:
        super().__init__(database)
        self._relations = relations

    def _load(self, source: CompiledSource) -> str:
        return self._relations[f"{REFS}.{source.name}"]


class TaskChecks(Checks):
    """A share of a source proves nothing about it, so the driver has the sources checked."""

    def of_all_read_by(self, reader: Compiled) -> None:
        pass

    def for_times_of_day(self, reader: Compiled) -> None:
        pass
