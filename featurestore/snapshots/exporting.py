"""Write a table as one file, whole or not at all."""

import itertools
import os
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
lazy import pyarrow.compute as pc
lazy import pyarrow.csv

from featurestore.errors import Error
from featurestore.storage.files import file_errors, written_whole

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"  # noqa: RUF001 (some spreadsheets take the full-width signs too)


def check_export_path(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    path = Path(path)
    if ".featurestore" in path.resolve().parts or path.resolve() in (file.resolve() for file in inputs):
        raise Error(f"Cannot export to {path}: that would overwrite an input or the store. Choose another file.")
    if path.suffix.lower() not in (".parquet", ".pq", ".csv") or path.is_dir():
        raise Error(f"Cannot export to {path}. Give a file name that ends in .parquet or .csv.")
    if not path.parent.is_dir():
        raise Error(f"Cannot export to {path}: there is no folder {path.parent}. Create it first.")
    return path


def export(parts: Iterable[pa.Table], path: Path) -> None:
    """There is at least one part."""
    is_csv = path.suffix.lower() == ".csv"
    rest = map(_for_spreadsheets, parts) if is_csv else iter(parts)
    first = next(rest)
    with (
        file_errors(),
        written_whole(path) as draft,
        (_csv_writer if is_csv else _parquet_writer)(draft, first.schema) as writer,
    ):
        for part in itertools.chain([first], rest):
            writer.write_table(part)


def _parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, use_dictionary=text_columns(schema))


def _csv_writer(path: Path, schema: pa.Schema) -> pa.ipc.RecordBatchStreamWriter:
    for field in (field for field in schema if pa.types.is_nested(field.type) or pa.types.is_large_binary(field.type)):
        raise Error(f"`{field.name}` is of type {field.type}, which CSV cannot hold. Export to a .parquet file.")
    return pyarrow.csv.CSVWriter(str(path), schema)


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def inert(text: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(text, _FORMULA, r"'\1")

    texts = text_columns(table.schema)
    columns = [inert(table[name]) if name in texts else table[name] for name in table.column_names]
    return pa.table(columns, inert(pa.array(table.column_names)).to_pylist())


def text_columns(schema: pa.Schema) -> list[str]:
    """Those that a dictionary pays for. For numbers, trying one takes longer than all the rest of the writing."""
    return [field.name for field in schema if pa.types.is_large_string(field.type) or pa.types.is_string(field.type)]
