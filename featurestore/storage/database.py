"""A DuckDB that runs in UTC, loads nothing, and can reach only the project's folders."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
lazy import pyarrow as pa

from featurestore.definitions.catalog import Schema
from featurestore.definitions.settings import parse_memory
from featurestore.definitions.sql import literal, quote
from featurestore.errors import DataError, Error
from featurestore.storage.parallel import interruptible, stoppable


class Database:
    """Every method may be called from any thread. Keyword arguments are Arrow tables, which the SQL reads by name."""

    def __init__(self, folders: Sequence[Path], spill_to: Path, memory: int | None = None, threads: int = 0) -> None:
        config = dict.fromkeys(
            ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"), "false"
        )
        limit = ({"memory_limit": f"{memory}B"} if memory else {}) | ({"threads": str(threads)} if threads else {})
        self._connection = duckdb.connect(config={**config, **limit, "temp_directory": str(spill_to)})
        # `in_clause` makes a join of a long IN list. A join's rows come in any order, and callers count on a plain
        # SELECT to keep that of its table.
        self._connection.execute(f"""
            set disabled_optimizers = 'in_clause';
            set global TimeZone = 'UTC';
            set global Calendar = 'gregorian';
            set global arrow_large_buffer_size = true;
            set allowed_directories = [{", ".join(map(literal, folders))}];
            set enable_external_access = false;
            set lock_configuration = true;
        """)
        self.frames: dict[str, pa.Table] = {}
        """Arrow tables that every query can read."""
        self.memory = memory or parse_memory(self.execute("select current_setting('memory_limit')")[0][0])
        """The bytes that DuckDB may use. Without a limit, most of what the machine or the container has."""

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _cursor(self, sql: str, frames: dict[str, pa.Table]) -> Iterator[duckdb.DuckDBPyConnection]:
        with self._connection.cursor() as cursor, stoppable(cursor.interrupt):
            for name, frame in (self.frames | frames).items():
                if name in sql:
                    cursor.register(name, frame)
            yield cursor

    @interruptible
    def execute(self, sql: str, **frames: pa.Table) -> list[tuple[Any, ...]]:
        with self._cursor(sql, frames) as cursor:
            return cursor.execute(sql).fetchall()

    @interruptible
    def table(self, sql: str, **frames: pa.Table) -> pa.Table:
        with self._cursor(sql, frames) as cursor:
            return cursor.sql(sql).to_arrow_table()

    def batches(self, sql: str, rows: int, **frames: pa.Table) -> Iterator[pa.Table]:
        """The result a part at a time. An empty result has one empty part, which gives its columns."""
        with self._cursor(sql, frames) as cursor:
            reader, empty = interruptible(cursor.sql(sql).to_arrow_reader)(rows), True
            while (batch := _next_batch(reader)) is not None:
                empty = False
                yield pa.Table.from_batches([batch])
            if empty:
                yield pa.Table.from_batches([], reader.schema)

    def write_parquet(self, sql: str, path: Path, **frames: pa.Table) -> None:
        # Large dictionaries take longer to make than all the rest.
        self.execute(f"copy ({sql}) to {literal(path)} (format parquet, dictionary_size_limit 1000)", **frames)

    def describe(self, sql: str, **frames: pa.Table) -> Schema:
        """The columns of one SELECT, which is bound and not run."""
        with self._cursor(sql, frames) as cursor:
            statements = cursor.extract_statements(sql)
            if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
                raise duckdb.ParserException("Parser Error: expected exactly one SELECT")
            relation = cursor.sql(sql)
            return Schema(tuple(zip(relation.columns, map(str, relation.types), strict=True)))

    def examples(self, sql: str, **frames: pa.Table) -> str:
        """A query's first rows, for a message. Empty if there are none."""
        found = self.table(f"select columns(*)::varchar from ({sql}) limit 3", **frames).to_pylist()
        return "".join(
            "\n  " + ", ".join(f"{name} = {value or 'NULL'}" for name, value in row.items()) for row in found
        )


@interruptible
def _next_batch(reader: pa.RecordBatchReader) -> pa.RecordBatch | None:
    """Arrow passes on only the text of DuckDB's errors."""
    try:
        return next(reader, None)
    except OSError as error:
        kinds = {
            "Out of Memory": duckdb.OutOfMemoryException,
            "IO": duckdb.IOException,
            "INTERRUPT": duckdb.InterruptException,
        }
        raise kinds.get(str(error).partition(" Error")[0], duckdb.InvalidInputException)(str(error)) from None


def typed(frame: str, schema: Schema) -> str:
    """An Arrow table as a relation, with the types that Arrow cannot tell apart put back. An empty type is left be."""
    columns = (
        f"{quote(name)}::{type} as {quote(name)}" if type else quote(name) for name, type in schema.types.items()
    )
    return f"(select {', '.join(columns)} from {frame})"


def keeps_order(expression: str) -> bool:
    """Whether selecting this generated SQL is sure to leave the rows in their order."""
    return not re.search(r"(?i)\bselect\b| over \(", expression)


def no_rows(schema: Schema) -> str:
    return f"(select {', '.join(f'null::{type} as {quote(name)}' for name, type in schema.columns)} where false)"


def parquet_files(paths: Sequence[Path], partition_types: Mapping[str, str] | None = None) -> str:
    """A relation of the files, with their columns matched by name."""
    names = ", ".join(literal(glob.escape(str(path))) for path in paths)
    types = ", ".join(f"{literal(name)}: {literal(type)}" for name, type in (partition_types or {}).items())
    hive = f"true, hive_types = {{{types}}}" if types else "false"
    return f"read_parquet([{names}], union_by_name = {len(paths) > 1}, hive_partitioning = {hive})"


def plain_message(error: Exception) -> str:
    """DuckDB's message, without its kind and its excerpt of SQL that the user did not write."""
    text = re.split(r"\n\s*(?:LINE \d+|Candidate functions|Possible)", str(error))[0]
    return " ".join(re.sub(r"^[\w ]+ Error: ", "", text).split()).rstrip(".!") + "."


@contextmanager
def blamed_on(path: str) -> Iterator[None]:
    """Name the file whose query fails on the data."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.OutOfMemoryException:
        raise Error(f"{path}: the query ran out of memory. Raise --memory-limit, or see `featurestore plan`.") from None
    except duckdb.IOException as error:
        raise Error(f"{path}: {plain_message(error)}") from None
    except duckdb.Error as error:
        cure = "Correct the data or the query. `try_cast` gives NULL for a value that cannot be cast."
        raise DataError(f"{path}: the query fails on the data: {plain_message(error)} {cure}") from None
