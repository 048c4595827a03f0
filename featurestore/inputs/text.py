"""Read delimited text as text, with nothing guessed by DuckDB, and write it as typed Parquet."""

from __future__ import annotations

import csv
import gzip
import io
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import duckdb

from featurestore.definitions.catalog import fold
from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import literal, quote, quoted
from featurestore.errors import Error, did_you_mean
from featurestore.inputs.column_types import type_columns
from featurestore.storage.database import Database, plain_message

TEXT_FORMAT = 1
"""Part of every cache key and snapshot name. Raise it when the same text would be read differently."""
_LONGEST_LINE = 2**24


def convert_text(database: Database, label: str, files: Sequence[Path], options: ReadOptions, target: Path) -> None:
    with ExitStack() as stack:
        texts = [stack.enter_context(_as_utf8(label, file, options, target, place)) for place, file in enumerate(files)]
        reads, delimiters = zip(*(_read(label, text, options) for text in texts), strict=True)
        table = quote(f"text{target.stem}")
        try:
            database.execute(f"create table {table} as {' union all by name '.join(reads)}")
        except duckdb.InvalidInputException as error:
            raise _malformed(label, error) from None
        stack.callback(database.execute, f"drop table {table}")
        names = [name for name, _ in database.describe(f"from {table}").columns]
        declared = declared_types(label, options, [fold(name) for name in names])
        columns = type_columns(
            database, label, table, names, options, declared, decimal_commas=set(delimiters) == {";"}
        )
        outputs = ", ".join(f"{value} as {quote(name)}" for name, value in columns.items())
        database.execute(f"copy (select {outputs} from {table}) to {literal(target)} (format parquet)")


def declared_types(label: str, options: ReadOptions, columns: list[str]) -> dict[str, str]:
    types = {}
    for name, written in options.types.items():
        if fold(name) not in columns:
            raise Error(f"`types` names `{name}`, which {label} does not have. {did_you_mean(name, columns)}")
        types[fold(name)] = sql_type(written)
    return types


def sql_type(written: str) -> str:
    """In DuckDB's own spelling, which is safe to put into SQL."""
    try:
        return str(duckdb.sqltype(written))
    except duckdb.Error:
        raise Error(
            f"`{written}` is not a type. Give one such as varchar, bigint, double, date or timestamp."
        ) from None


def _open(path: Path) -> IO[bytes]:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")  # type: ignore[return-value]


def decompressed(path: Path, target: Path) -> None:
    with _open(path) as source, target.open("wb") as sink:
        shutil.copyfileobj(source, sink)


@contextmanager
def _as_utf8(label: str, path: Path, options: ReadOptions, beside: Path, place: int) -> Iterator[Path]:
    """A copy in UTF-8 with one kind of line ending."""
    copy = beside.with_name(f"{beside.name}.{place}.csv")
    try:
        with (
            io.TextIOWrapper(_open(path), options.encoding or "utf-8-sig") as source,
            copy.open("w", encoding="utf-8") as sink,
        ):
            shutil.copyfileobj(source, sink, 2**20)
        yield copy
    except UnicodeError:
        cure = 'Save it as UTF-8, or name its encoding, as in `encoding="windows-1252"` or `encoding="utf-16"`.'
        raise Error(f"{label} is not {options.encoding or 'UTF-8'} text. {cure}") from None
    except LookupError:
        raise Error(f'`{options.encoding}` is not an encoding. Give one such as "windows-1252" or "utf-16".') from None
    finally:
        copy.unlink(missing_ok=True)


def _read(label: str, path: Path, options: ReadOptions) -> tuple[str, str]:
    """A query for the rows, with every column as text, and the delimiter."""
    with path.open(encoding="utf-8") as file:
        first = file.readline(_LONGEST_LINE)
        delimiter = options.delimiter or max(",;\t|", key=re.sub(r'"[^"]*"', "", first).count)
        file.seek(0)
        try:
            written = next(csv.reader(file, delimiter=delimiter), [])
        except (csv.Error, TypeError) as error:
            raise Error(f"{label}: the header cannot be read: {error}. Check its quotes, and `delimiter`.") from None
    if not any(header := [name.strip() for name in written]):
        raise Error(f"{label} has no header. Its first line must name the columns.")
    if "\0" in first:
        raise Error(f'{label} is not UTF-8 text. Save it as UTF-8, or name its encoding, as in `encoding="utf-16-le"`.')
    header = [name or f"column{place}" for place, name in enumerate(header)]
    folded = [fold(name) for name in header]
    if len(set(folded)) < len(folded):
        repeated = next(name for name in folded if folded.count(name) > 1)
        raise Error(f"{label} has two columns named `{repeated}`, letter case aside. Rename one.")
    columns = ", ".join(f"{literal(name)}: 'varchar'" for name in header)
    nulls = ", ".join(map(literal, ("", *(options.nullstr or ()))))
    # A header with a space after each delimiter shows that the values have one too.
    spaced = len(written) > 1 and all(name.startswith(" ") for name in written[1:])
    values = "nullif(trim(columns(*)), '')" if spaced else "*"
    # Spreadsheets save an empty row as bare delimiters.
    filled = f"coalesce({quoted(header)}) is not null" if len(header) > 1 else "true"
    query = (
        f"(select {values} from read_csv({literal(path)}, auto_detect = false, header = true, delim = "
        f"{literal(delimiter)}, "
        f"""quote = '"', escape = '"', nullstr = [{nulls}], columns = {{{columns}}}, strict_mode = true, """
        f"hive_partitioning = false, max_line_size = {_LONGEST_LINE}) where {filled})"
    )
    return query, delimiter


def _malformed(label: str, error: Exception) -> Error:
    line = re.search(r"Line: (\d+)", str(error))
    counts = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
    cause = f"the row has {counts[2]} fields, and the header has {counts[1]}." if counts else plain_message(error)
    cure = "The header must be the first line, and a value that holds the delimiter must be in double quotes."
    return Error(f"{label}{f', line {line[1]}' if line else ''}: {cause} {cure}")
