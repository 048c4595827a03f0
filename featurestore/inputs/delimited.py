"""Read delimited text as text, with nothing guessed by DuckDB."""

import codecs
import csv
import glob
import itertools
import re
from pathlib import Path

lazy from clevercsv import Detector

from featurestore.definitions.decoding import encoding_of
from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import literal, quoted
from featurestore.errors import Error
from featurestore.inputs.column_types import TextTable
from featurestore.inputs.headings import FIRST_ROWS, column_names, header_place
from featurestore.storage.database import plain_message

_LONGEST_LINE = 2**21
_BLOCK = 2**20
_SNIFFED = 2**15


def in_utf8(path: Path, options: ReadOptions, spare: Path, tidy: bool) -> Path:
    """The file, or a copy at `spare`. One that is `tidy` has one kind of line ending, and no lines of spaces."""
    encoding = options.encoding or encoding_of(_telling_block(path, thorough=tidy))
    try:
        if codecs.lookup(encoding).name == "utf-8" and not tidy:
            return path
        with path.open(encoding=encoding) as source, spare.open("w", encoding="utf-8") as sink:
            while lines := "".join(source.readlines(_BLOCK)):
                sink.write(re.sub(r"(?m)^[ \x1a]+$", "", lines) if tidy else lines)
    except UnicodeError:
        cure = 'Save it as UTF-8, or name its encoding, as in `encoding="windows-1250"`.'
        raise Error(f"it is not {encoding} text throughout. {cure}") from None
    except LookupError:
        raise Error(f'`{encoding}` is not an encoding. Give one such as "windows-1252" or "utf-16".') from None
    return spare


def _telling_block(path: Path, thorough: bool) -> bytes:
    """Encodings differ only where the text is not ASCII. DuckDB refuses what is not UTF-8, so the search can wait."""
    with path.open("rb") as file:
        first = file.read(_BLOCK)
        blocks = itertools.chain([first], iter(lambda: file.read(_BLOCK), b"") if thorough else ())
        return next((block for block in blocks if not block.isascii()), first)


def delimited_text(path: Path, options: ReadOptions) -> TextTable:
    """Of a file in UTF-8."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(FIRST_ROWS + (options.skip or 0))]
    dialect = options.delimiter or Detector().detect("".join(lines)[:_SNIFFED], delimiters=list(",;\t|"))
    delimiter = options.delimiter or getattr(dialect, "delimiter", None) or ","
    try:
        rows = list(csv.reader((line[: csv.field_size_limit()] for line in lines), delimiter=delimiter))
    except (csv.Error, TypeError) as error:
        raise Error(f"the header cannot be read: {error}. Check its quotes, and `delimiter`.") from None
    place = header_place(rows, options.skip)
    names = column_names(rows[place])
    # A header with a space after each delimiter shows that the values have one too.
    spaced = len(names) > 1 and all(name.startswith(" ") for name in rows[place][1:])
    values = "nullif(trim(columns(*)), '')" if spaced else "*"
    # Spreadsheets save an empty row as bare delimiters.
    filled = f"coalesce({quoted(names)}) is not null" if len(names) > 1 else "true"
    read = f"""read_csv(
        {literal(glob.escape(str(path)))}, auto_detect = false, skip = {place}, header = true, compression = 'none',
        delim = {literal(delimiter)}, quote = '"', escape = '"', strict_mode = true, hive_partitioning = false,
        nullstr = [{", ".join(map(literal, ("", *(options.nullstr or ()))))}], max_line_size = {_LONGEST_LINE},
        columns = {{{", ".join(f"{literal(name)}: 'varchar'" for name in names)}}}
    )"""
    return TextTable(f"(select {values} from {read} where {filled})", point_is_usual=delimiter != ";")


def malformed(error: Exception) -> str:
    """From DuckDB's complaint."""
    line = re.search(r"Line: (\d+)", str(error))
    counts = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
    cause = f"the row has {counts[2]} fields, and the header has {counts[1]}." if counts else plain_message(error)
    cure = "Put a value that holds the delimiter in double quotes. If the header was missed, give `skip`."
    return f"{f'at line {line[1]}, ' if line else ''}{cause} {cure}"
