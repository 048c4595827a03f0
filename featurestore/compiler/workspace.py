"""One run's view of a project: its settings, definitions, inputs and database."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from featurestore.compiler.compiler import Compiler
from featurestore.definitions.loading import Definitions
from featurestore.definitions.settings import load_settings, parse_memory
from featurestore.inputs.reading import Inputs
from featurestore.storage.database import Database
from featurestore.storage.files import StateFolder, file_errors, remove_folder


@dataclass(frozen=True)
class Workspace:
    state: StateFolder
    scratch: Path
    """A folder for this run alone, which is not made until it is needed."""
    memory: int | None
    database: Database
    compiler: Compiler


@contextmanager
def open_workspace(
    root: Path, seeds: Mapping[str, Any], variables: Mapping[str, Any], memory_limit: str | None = None
) -> Iterator[Workspace]:
    with file_errors():
        settings, state = load_settings(root), StateFolder(root)
        definitions = Definitions(root, settings.vars | dict(variables))
        limit = memory_limit or settings.limits.memory
        memory = parse_memory(limit) if limit else None
        folders = [root, *((root / folder).resolve() for folder in settings.inputs.folders)]
        scratch = state.scratch_path()
        # The rest of a memory limit is for the arrays that are held outside DuckDB.
        database = Database([*folders, state.root.resolve()], scratch / "spill", memory and memory // 2)
        try:
            with closing(database):
                compiler = Compiler(definitions, Inputs(state, folders, seeds, database), database)
                yield Workspace(state, scratch, memory, database, compiler)
        finally:
            remove_folder(scratch)
