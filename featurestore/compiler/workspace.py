"""One run's view of a project: its settings, definitions, inputs and database."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import pyarrow as pa

from featurestore.cluster.spark import Spark
from featurestore.cluster.tasks import Cluster, TaskSetup
from featurestore.compiler.compiler import Compiler
from featurestore.definitions.definition import RawInput, ReadOptions
from featurestore.definitions.loading import Definitions
from featurestore.definitions.settings import Settings, load_settings, parse_memory
from featurestore.engine.compiled import Compiled, CompiledSource
from featurestore.errors import Error
from featurestore.inputs.frames import as_arrow
from featurestore.inputs.reading import Inputs
from featurestore.registry.registry import require_known_version
from featurestore.storage.database import Database, blamed_on
from featurestore.storage.files import StateFolder, file_errors
from featurestore.storage.memory import MemoryShares

_TASK_MEMORY = 2 * 10**9


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    state: StateFolder
    array_memory: int
    """The bytes that may be held in Arrow and NumPy."""
    database: Database
    inputs: Inputs
    compiler: Compiler

    @property
    def cluster(self) -> Cluster:
        return self.inputs.cluster

    def require_data(self, compiled: Compiled) -> None:
        """That each source it needs has rows to give, with the types that are recorded for them."""
        for source in (source for source in compiled.lineage() if isinstance(source, CompiledSource)):
            if source.header.columns:
                raise Error(
                    f"{source.path} only declares its columns, so it has no data. Give it a query in place "
                    f"of `columns`."
                )
            for name, raw in source.definition.raw_inputs.items():
                if source.inputs[name].frame is None:
                    self.inputs.recorded.require_same(source.name, raw.location, source.inputs[name].schema)

    def read_table(self, source: Any, label: str) -> tuple[pa.Table, str]:
        """A file or a frame that a caller brings, and what to call it. `label` is for a frame."""
        if not isinstance(source, str | os.PathLike):
            return as_arrow(source, label), label
        if not (path := Path(source)).is_file():
            raise Error(f"There is no file {path}. Give the path of a file of data, such as CSV or Parquet.")
        found = self.inputs.open("", RawInput("file", str(path.resolve()), ReadOptions()), inclusive=False)
        with blamed_on(str(path)):
            return self.database.table(f"from {found.relation}"), str(path)


@contextmanager
def open_workspace(
    root: Path,
    seeds: Mapping[str, Any],
    variables: Mapping[str, Any],
    needs_data: bool = True,
    memory_limit: str | None = None,
    texts: Mapping[str, str] | None = None,
    brought: Any = None,
    on_cluster: bool = False,
    session: Any = None,
) -> Iterator[Workspace]:
    """`texts` takes the place of what some definitions' files hold. `brought` is for `read_table`.

    `on_cluster`, the memory limit is also each task's.
    """
    with file_errors():
        settings, state = load_settings(root), StateFolder(root)
        definitions = Definitions(root, settings.vars | dict(variables), texts)
        limit = memory_limit or settings.limits.memory
        memory = parse_memory(limit) if limit else None
        folders = [root, *((root / folder).resolve() for folder in settings.inputs.folders)]
        folders += [Path(brought).resolve().parent] if isinstance(brought, str | os.PathLike) else []
        require_known_version(state)
        if needs_data:
            with suppress(OSError):  # A project that is only read needs none, unless DuckDB has to spill.
                state.scratch()
        readable = [*folders, state.root.resolve()]
        setup = TaskSetup(readable, state.scratch_path, MemoryShares.of(memory or _TASK_MEMORY), settings.spark)
        spark, share = Spark(setup, session), memory and MemoryShares.of(memory).duckdb
        with (
            closing(state),
            closing(Database(readable, state.scratch_path / "spill", share)) as database,
            closing(
                Inputs(state, folders, seeds, settings.connections, database, needs_data, spark, on_cluster)
            ) as inputs,
        ):
            arrays = MemoryShares.of(memory or database.memory).arrays
            yield Workspace(settings, state, arrays, database, inputs, Compiler(definitions, inputs, database))
