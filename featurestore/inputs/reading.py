"""Turn a call of `seed` or `file` into a relation with types."""

from __future__ import annotations

import glob
import logging
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from featurestore.definitions.catalog import Schema, fold
from featurestore.definitions.definition import RawInput, ReadOptions
from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error, did_you_mean
from featurestore.inputs.frames import as_arrow, in_microseconds
from featurestore.inputs.recorded_types import RecordedTypes
from featurestore.inputs.text import TEXT_FORMAT, convert_text, declared_types, decompressed
from featurestore.storage.database import Database, plain_message
from featurestore.storage.digests import digest, file_digest, table_digest
from featurestore.storage.files import StateFolder, written_whole
from featurestore.storage.parallel import Once

_TEXT, _PARQUET = (".csv", ".tsv", ".txt"), (".parquet", ".pq")
log = logging.getLogger("featurestore")


@dataclass
class InputTable:
    label: str
    relation: str
    schema: Schema
    content_digest: Callable[[], str]
    stamps: dict[Path, tuple[int, ...]] = field(default_factory=dict)
    parquet: Sequence[Path] = ()
    """The files, if the relation is their columns as they are stored."""
    _once: Once = field(default_factory=Once)

    @property
    def digest(self) -> str:
        return self._once("digest", self.content_digest)

    def require_unchanged(self) -> None:
        if any(not path.exists() or _stamp(path) != stamp for path, stamp in self.stamps.items()):
            raise Error(f"{self.label} changed while it was being read. Nothing was published. Run this again.")


class _Absent(Error):
    pass


@dataclass
class Inputs:
    """Unless the run `needs_data`, recorded types stand in for a file that is absent."""

    state: StateFolder
    folders: Sequence[Path]
    frames: Mapping[str, Any]
    database: Database
    needs_data: bool

    def __post_init__(self) -> None:
        self.recorded = RecordedTypes(self.state.project)
        self._root = self.state.project
        self._opened: dict[str, InputTable] = {}

    def open(self, source: str, raw: RawInput, inclusive: bool) -> InputTable:
        """An `inclusive` source has its nanoseconds rounded up, so that a row is never known early."""
        key = repr((raw, inclusive))
        try:
            if key not in self._opened:
                self._opened[key] = self._read(raw, inclusive)
        except _Absent as absent:
            if self.needs_data:
                raise
            if schema := self.recorded.get(source, raw.location):
                return InputTable(raw.location, "", schema, str)
            raise Error(
                f"{absent} To lint without the data, commit the file that `featurestore types` writes."
            ) from None
        return self._opened[key]

    def _read(self, raw: RawInput, inclusive: bool) -> InputTable:
        label = f'{raw.kind}("{raw.location}")'
        try:
            table = self._frame(raw) if raw.kind == "seed" and raw.location in self.frames else self._files(raw)
            label = table.label
            return self._finished(table, raw.options, inclusive)
        except duckdb.Error as error:
            raise Error(f"{label} cannot be read: {plain_message(error)} Export it again.") from None
        except (OSError, EOFError, zlib.error) as error:
            raise Error(f"{label} cannot be read: {error}. Check the file, and the space on the disk.") from None

    def _frame(self, raw: RawInput) -> InputTable:
        label, name = f'seeds["{raw.location}"]', f"frame_{len(self.database.frames)}_"
        frame = self.database.frames[name] = as_arrow(self.frames[raw.location], label)
        return InputTable(label, name, self.database.describe(f"from {name}"), lambda: table_digest(frame))

    def _files(self, raw: RawInput) -> InputTable:
        paths = self._seed_file(raw.location) if raw.kind == "seed" else self._matching_files(raw.location)
        label = raw.location if raw.kind == "file" else paths[0].relative_to(self._root).as_posix()
        for path in paths:
            if not any(path.resolve().is_relative_to(folder) for folder in self.folders):
                help = "To allow a folder, list it under [inputs] in featurestore.toml, as `folders = [...]`."
                raise Error(f"{label} lies outside the project. {help}")
        formats = {_format(path) for path in paths}
        if not (formats <= {*_TEXT} or formats <= {*_PARQUET}):
            raise Error(
                f"{label} is not CSV or Parquet throughout. Names end in .csv, .tsv or .parquet, then perhaps .gz."
            )
        stamps = {path: _stamp(path) for path in paths}
        files = [path.resolve() for path in paths]
        # Folder names can hold the values of partition columns.
        partitions = [[part for part in path.parts if "=" in part] for path in files]
        table = InputTable(label, "", Schema(()), lambda: digest(partitions, list(map(file_digest, files))), stamps)
        if formats <= {*_TEXT}:
            files = [self._cached(table, raw.options, lambda draft: self._convert(label, files, raw.options, draft))]
        elif any(path.suffix == ".gz" for path in paths):
            files = [self._unzipped(table, path) for path in files]
        names = ", ".join(literal(glob.escape(str(path))) for path in files)
        hive = all("=" in path.parent.name and path.parent != self._root for path in files)
        table.relation = f"read_parquet([{names}], union_by_name = {len(files) > 1}, hive_partitioning = {hive})"
        table.schema, table.parquet = self.database.describe(f"from {table.relation}"), () if hive else files
        return table

    def _convert(self, label: str, files: list[Path], options: ReadOptions, target: Path) -> None:
        log.info("Reading %s", label)
        convert_text(self.database, label, files, options, target)

    def _unzipped(self, table: InputTable, path: Path) -> Path:
        return self._cached(table, str(path), lambda draft: decompressed(path, draft)) if path.suffix == ".gz" else path

    def _cached(self, table: InputTable, variant: object, write: Callable[[Path], object]) -> Path:
        """Parquet made from the input, kept until the input changes."""
        path = self.state.cache / "inputs" / f"{digest(TEXT_FORMAT, table.digest, repr(variant))}.parquet"
        checksum = path.with_suffix(".checksum")
        if not (path.exists() and checksum.exists() and checksum.read_bytes() == file_digest(path).encode()):
            self.state.make(path.parent)
            with written_whole(checksum) as checksum_draft, written_whole(path) as draft:
                write(draft)
                table.require_unchanged()
                checksum_draft.write_text(file_digest(draft))
        return path

    def _finished(self, table: InputTable, options: ReadOptions, inclusive: bool) -> InputTable:
        declared = declared_types(table.label, options, table.schema.names)
        columns = []
        for name, type in table.schema.columns:
            value = in_microseconds(quote(name), type, round_up=inclusive)
            columns.append(f"{value}::{declared[fold(name)]}" if fold(name) in declared else value)
        outputs = [f"{value} as {quote(name)}" for value, (name, _) in zip(columns, table.schema.columns, strict=True)]
        if options.row_number:
            if fold(options.row_number) in table.schema.types:
                raise Error(
                    f"{table.label} already has a column `{options.row_number}`. Give `row_number` another name."
                )
            outputs.append(f"row_number() over () as {quote(options.row_number)}")
        if declared or options.row_number or columns != [quote(name) for name, _ in table.schema.columns]:
            table.relation = f"(select {', '.join(outputs)} from {table.relation})"
            table.schema, table.parquet = self.database.describe(f"from {table.relation}"), ()
        return table

    def _seed_file(self, name: str) -> list[Path]:
        folder = self._root / "seeds"
        files = {path: _seed_name(path) for path in sorted(folder.rglob("*")) if _format(path) in _TEXT + _PARQUET}
        found = [path for path, stem in files.items() if name in (stem, path.name, _seed_name(path, folder))]
        if not found:
            raise _Absent(
                f"There is no CSV or Parquet file for `{name}` in seeds/. {did_you_mean(name, files.values())}"
            )
        if len(found) > 1:
            both = " and ".join(path.relative_to(self._root).as_posix() for path in found)
            raise Error(f"The seed `{name}` could be {both}. Remove one, or give the whole name of the file.")
        return found

    def _matching_files(self, pattern: str) -> list[Path]:
        exact = self._root / pattern
        matches = glob.glob(pattern, root_dir=self._root, recursive=True)  # noqa: PTH207 (it takes absolute patterns)
        files = [exact] if exact.is_file() else sorted(p for match in matches if (p := self._root / match).is_file())
        if not files:
            nearby = (
                [path.name for path in exact.parent.glob("*.*")] if exact.resolve().is_relative_to(self._root) else []
            )
            hint = f" {did_you_mean(exact.name, nearby)}" if nearby and not exact.is_dir() else ""
            raise _Absent(f"No file matches `{pattern}`, which is taken from the project's folder.{hint}")
        return files


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _seed_name(path: Path, folder: Path | None = None) -> str:
    name = path.relative_to(folder).as_posix() if folder else path.name
    return name.removesuffix(".gz").rpartition(".")[0]
