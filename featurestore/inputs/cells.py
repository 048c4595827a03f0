"""Workbooks and JSON Lines as text, so that they get the types that the same table would as CSV."""

import glob
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from python_calamine import CalamineError, CalamineWorkbook

from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error, did_you_mean, listed
from featurestore.inputs.column_types import TextTable
from featurestore.inputs.delimited import in_utf8
from featurestore.inputs.headings import FIRST_ROWS, column_names, header_place
from featurestore.storage.database import Database, parquet_files

_BATCH = 2**15


def workbook_text(path: Path, options: ReadOptions, spare: Path) -> TextTable:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if options.sheet and options.sheet not in book.sheet_names:
                raise Error(f"there is no sheet `{options.sheet}`. {did_you_mean(options.sheet, book.sheet_names)}")
            named = [options.sheet] if options.sheet else book.sheet_names
            sheets = [sheet for name in named if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).width]
    except CalamineError as error:
        raise Error(f"it cannot be read as a workbook: {error}. Save it again, without a password.") from None
    if len(sheets) > 1:
        raise Error(f'it has the sheets {listed(s.name for s in sheets)}. Name one, as in `sheet="{sheets[0].name}"`.')
    rows: Iterator[list[str]] = ([_text(cell) for cell in row] for sheet in sheets for row in sheet.iter_rows())
    first = list(itertools.islice(rows, FIRST_ROWS + (options.skip or 0)))
    place = header_place(first, options.skip)
    filled = filter(any, itertools.chain(first[place + 1 :], rows))
    return TextTable(store_text(column_names(first[place]), filled, options, spare))


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return str(cell)


def store_text(names: Sequence[str], rows: Iterable[Sequence[object]], options: ReadOptions, path: Path) -> str:
    """A relation of the rows as text, which are kept at `path`."""
    schema, nulls, rest = pa.schema(dict.fromkeys(names, pa.large_string())), {"", *(options.nullstr or ())}, iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(rest, _BATCH)):
            texts = (("" if cell is None else str(cell) for cell in column) for column in zip(*batch, strict=True))
            writer.write_table(pa.table([[None if text in nulls else text for text in own] for own in texts], schema))
    return parquet_files([path])


def json_lines_text(database: Database, path: Path, options: ReadOptions, spare: Path) -> TextTable:
    """A nested value stays JSON, as text."""
    path = in_utf8(path, options, spare, tidy=True)
    file = f"{literal(glob.escape(str(path)))}, format = 'newline_delimited', hive_partitioning = false"
    found = database.execute(f"""
        select key from (select unnest(keys) as key, generate_subscripts(keys, 1) as place
            from (select distinct json_keys(json) as keys from read_json_objects({file})))
        group by key order by max(place), key
    """)
    if not (keys := [key for (key,) in found]):
        raise Error('it has no fields. Each line must be one object, as in {"id": 1}.')
    nulls = ", ".join(map(literal, ("", *(options.nullstr or ()))))
    values = ", ".join(
        f"case when {quote(key)} not in ({nulls}) then {quote(key)} end as {quote(name)}"
        for key, name in zip(keys, column_names(keys), strict=True)
    )
    columns = ", ".join(f"{literal(key)}: 'varchar'" for key in keys)
    return TextTable(f"(select {values} from read_json({file}, records = true, columns = {{{columns}}}))")
