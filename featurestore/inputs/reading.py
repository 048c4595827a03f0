"""Turn a call of `seed`, `file` or `table` into a relation with types."""

import json
import logging
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from featurestore.cluster.tasks import Cluster
from featurestore.definitions.catalog import VARCHAR, Schema, fold
from featurestore.definitions.definition import RawInput, ReadOptions
from featurestore.definitions.sql import quote
from featurestore.errors import Error
from featurestore.inputs import locating
from featurestore.inputs.column_types import TEXT_FORMAT, as_type, declared_types
from featurestore.inputs.converting import Conversion, unpack
from featurestore.inputs.forms import FORMS
from featurestore.inputs.frames import as_arrow, in_microseconds
from featurestore.inputs.headings import column_names
from featurestore.inputs.locating import Absent
from featurestore.inputs.recorded_types import RecordedTypes
from featurestore.inputs.slices import StoredFiles
from featurestore.storage.database import Database, plain_message
from featurestore.storage.digests import digest, file_digest, file_digests, table_digest
from featurestore.storage.files import StateFolder, remove_folder
from featurestore.storage.parallel import Once
lazy from featurestore.inputs.connections import Connections, Copy

log = logging.getLogger("featurestore")
Partitions = Mapping[Path, Mapping[str, str | None]]
_WORTH_HASHING_ELSEWHERE = 2**26


@dataclass
class InputTable:
    label: str
    relation: str
    schema: Schema
    content_digest: Callable[[], str]
    stamps: dict[Path, tuple[int, ...]] = field(default_factory=dict)
    files: StoredFiles | None = None
    """Its rows, unless it is a frame."""
    outputs: Mapping[str, str] = field(default_factory=dict)
    """SQL for each column, if they are not as they are stored. It is empty for the row's number."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """Why some columns of text should not be used as they stand."""
    frame: Any = None
    _once: Once = field(default_factory=Once)

    @property
    def digest(self) -> str:
        return self._once("digest", self.content_digest)

    @property
    def parquet(self) -> Sequence[Path]:
        """The files, if the relation is their columns as they are stored."""
        return self.files.paths if self.files and not (self.outputs or self.files.partition_types) else ()

    @property
    def rows(self) -> int:
        return sum(self.files.counts) if self.files else int(self.frame.num_rows)

    def over(self, stored: str, before: int = 0) -> str:
        """The relation for some of the stored rows, which come after `before` others."""
        number = f"row_number() over () + {before}"
        columns = ", ".join(f"{value or number} as {quote(name)}" for name, value in self.outputs.items())
        return f"(select {columns} from {stored})" if columns else stored

    def require_unchanged(self) -> None:
        if any(not path.exists() or _stamp(path) != stamp for path, stamp in self.stamps.items()):
            raise Error(f"{self.label} changed while it was being read. Nothing was published. Run this again.")


@dataclass
class Inputs:
    """Unless the run `needs_data`, recorded types stand in for data that is absent, and for databases."""

    state: StateFolder
    folders: Sequence[Path]
    frames: Mapping[str, Any]
    addresses: Mapping[str, str]
    database: Database
    needs_data: bool
    cluster: Cluster
    on_cluster: bool
    """Whether large inputs are to stay away from this process."""

    def __post_init__(self) -> None:
        self.recorded = RecordedTypes(self.state.project)
        self._root = self.state.project
        self._opened: dict[str, InputTable] = {}

    @cached_property
    def _connections(self) -> Connections:
        return Connections(self.addresses, lambda path: self._allowed(path, self._root / path), self.cluster)

    def close(self) -> None:
        if "_connections" in vars(self):
            self._connections.close()

    def open(self, source: str, raw: RawInput, inclusive: bool) -> InputTable:
        """An `inclusive` source has its nanoseconds rounded up, so that a row is never known early."""
        key, recorded = repr((raw, inclusive)), None if self.needs_data else self.recorded.get(source, raw.location)
        try:
            if key not in self._opened and not (recorded and raw.connection):
                self._opened[key] = self._read(raw, inclusive)
        except Absent as absent:
            if self.needs_data:
                raise
            if not recorded:
                cure = "To lint without the data, commit the file that `featurestore types` writes."
                raise Error(f"{absent} {cure}") from None
        return self._opened.get(key) or InputTable(raw.location, "", recorded or Schema(()), str)

    def _read(self, raw: RawInput, inclusive: bool) -> InputTable:
        table, paths = InputTable(raw.location, "", Schema(()), str), []
        if raw.kind == "file":
            paths = locating.matching_files(self._root, raw.location)
        elif raw.kind == "seed" and raw.location not in self.frames:
            paths = [locating.seed_file(self._root, raw.location)]
            table.label = paths[0].relative_to(self._root).as_posix()
        elif raw.kind == "seed":
            table.label = f'seeds["{raw.location}"]'
            table.frame = as_arrow(self.frames[raw.location], table.label)
        files = {self._allowed(table.label, path): locating.partition_values(path, self._root) for path in paths}
        try:
            if files:
                self._from_files(table, files, raw.options, inclusive)
            elif raw.connection:
                self._from_database(table, raw, inclusive)
            else:
                table.relation, table.content_digest = (
                    f"frame_{len(self.database.frames)}_",
                    lambda: table_digest(table.frame),
                )
                self.database.frames[table.relation] = table.frame
            return self._finished(table, raw.options, inclusive)
        except Absent:
            raise
        except Error as error:
            table.require_unchanged()
            raise Error(f"{table.label}: {error}") from None
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except (duckdb.Error, OSError) as error:
            cause = plain_message(error)
            raise Error(f"{table.label} cannot be read: {cause} Check the file, and the space on the disk.") from None

    def _allowed(self, label: str, path: Path) -> Path:
        if not any(path.resolve().is_relative_to(folder) for folder in self.folders):
            help = "To allow a folder, list it under [inputs] in featurestore.toml, as `folders = [...]`."
            raise Error(f"{label} lies outside the project. {help}")
        if not path.is_file():
            raise Absent(f"There is no file {label}. Its path is taken from the project's folder.")
        return path.resolve()

    def _from_database(self, table: InputTable, raw: RawInput, inclusive: bool) -> None:
        assert raw.connection
        log.info("Reading %s", table.label)
        copy = Copy(raw.table, raw.options, inclusive, self.needs_data, self.state.scratch() / uuid.uuid4().hex)
        table.files = StoredFiles(self._connections.copy(raw.connection, self.database, copy))
        table.content_digest = lambda: digest(table.schema.columns, self._sum_of_rows(table))

    def _sum_of_rows(self, table: InputTable) -> tuple[int, ...]:
        """A database may give its rows in any order."""

        def sums(database: Database, rows: str) -> tuple[int, int]:
            return database.execute(
                f"select count(*), coalesce(sum(md5_number_lower(t::varchar)), 0) from {rows} as t"
            )[0]

        if not (self.on_cluster and table.files and table.rows > self.cluster.settings.broadcast_rows):
            return sums(self.database, table.relation)
        slices = [
            table.over(*own[:2]) for own in table.files.slices(self.database, self.cluster.settings.rows_per_task)
        ]
        return tuple(
            map(sum, zip(*self.cluster.run(lambda task, rows: sums(task.database, rows), slices), strict=True))
        )

    def file_digests(self, paths: Sequence[Path]) -> list[str]:
        if self.on_cluster and sum(path.stat().st_size for path in paths) > _WORTH_HASHING_ELSEWHERE:
            return self.cluster.run(lambda _, path: file_digest(path), paths)
        return file_digests(paths)

    def _from_files(self, table: InputTable, files: Partitions, options: ReadOptions, inclusive: bool) -> None:
        table.stamps = {path: _stamp(path) for path in files}
        formats = [(locating.format_of(path), values) for path, values in files.items()]
        table.content_digest = lambda: digest(formats, self.file_digests(list(files)))
        are_parquet = {format == locating.PARQUET for format, _ in formats}
        if len(are_parquet) > 1:
            raise Error("some of the files are Parquet and some are not. Read each kind with a call of its own.")
        if are_parquet == {True}:
            self._from_parquet(table, files, options)
            return

        def convert(target: Path) -> dict[str, str]:
            log.info("Reading %s", table.label)
            folder = self.state.make(target.with_suffix(".copies"))
            doubts = Conversion(self.database, options, inclusive, folder).write(files, target)
            remove_folder(folder)
            return doubts

        path, table.doubts = self._cached(table, (options, inclusive), convert)
        table.files = StoredFiles([path])

    def _from_parquet(self, table: InputTable, files: Partitions, options: ReadOptions) -> None:
        def unpacked(path: Path) -> Path:
            return self._cached(table, path, lambda target: unpack(path, target) and {})[0]

        if any(map(locating.is_packed, files)) and any(files.values()):
            raise Error("compressed Parquet files cannot be partitions. Unpack them: Parquet is compressed inside.")
        paths = [unpacked(path) if locating.is_packed(path) else path for path in files]
        types = {
            name: _partition_type([own.get(name) for own in files.values()]) for name in next(iter(files.values()))
        }
        table.files = StoredFiles(paths, types)

    def _cached(self, table: InputTable, variant: object, write: Callable[[Path], Any]) -> tuple[Path, Any]:
        """Parquet made from the input and what `write` says of it, kept until the input changes."""
        path = self.state.cache / "inputs" / f"{digest(TEXT_FORMAT, table.digest, repr(variant))}.parquet"
        try:
            checksum, notes = json.loads(path.with_suffix(".json").read_bytes())
            if checksum == digest(file_digest(path), notes):
                return path, notes
        except OSError, ValueError, TypeError:
            pass
        with self.state.writing(path.with_suffix(".json")) as record, self.state.writing(path) as draft:
            notes = write(draft)
            table.require_unchanged()
            record.write_text(json.dumps([digest(file_digest(draft), notes), notes]))
        return path, notes

    def _finished(self, table: InputTable, options: ReadOptions, inclusive: bool) -> InputTable:
        table.relation = table.files.relation if table.files else table.relation
        table.schema = self.database.describe(f"from {table.relation}")
        names = column_names([name for name, _ in table.schema.columns])
        declared, outputs = declared_types(options, names), {}
        for name, (stored, type) in zip(names, table.schema.columns, strict=True):
            value, wanted = in_microseconds(quote(stored), type, round_up=inclusive), declared.get(fold(name), type)
            outputs[name] = (
                value if wanted == type else as_type(value, wanted) if type == VARCHAR else f"{value}::{wanted}"
            )
        if options.row_number:
            if fold(options.row_number) in map(fold, names):
                raise Error(f"there is already a column `{options.row_number}`. Give `row_number` another name.")
            outputs[options.row_number] = ""
        if any(value != quote(name) for name, value in outputs.items()):
            table.outputs = outputs
            table.relation = table.over(table.relation)
            table.schema = self.database.describe(f"from {table.relation}")
        return table


def _partition_type(values: Sequence[str | None]) -> str:
    """DuckDB's own guess would make 7 of 007."""
    plain = (
        form for form in FORMS if form.type in ("BIGINT", "DATE", "BOOLEAN") and form.parse.startswith("try_cast({}")
    )
    return next((form.type for form in plain if all(map(form.may_fit, filter(None, values)))), VARCHAR)


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
