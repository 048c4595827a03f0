"""Turn files of any format into one typed Parquet file."""

import lzma
import shutil
import uuid
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import duckdb
lazy import pyarrow as pa

from featurestore.definitions.catalog import fold
from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error
from featurestore.inputs import locating
from featurestore.inputs.cells import json_lines_text, workbook_text
from featurestore.inputs.column_types import TextTable, Typing
from featurestore.inputs.delimited import delimited_text, in_utf8, malformed
from featurestore.storage.database import Database, plain_message


@dataclass(frozen=True)
class Conversion:
    """`folder` is for copies on the way."""

    database: Database
    options: ReadOptions
    round_up: bool
    folder: Path

    def write(self, files: Mapping[Path, Mapping[str, str | None]], target: Path) -> dict[str, str]:
        """Each file comes with its partition's values. Returns the doubts about columns."""
        try:
            return self._write(files, target, tidy=False)
        except duckdb.InvalidInputException:
            pass  # Copying is slow, so only a file that DuckDB refuses is tidied.
        try:
            return self._write(files, target, tidy=True)
        except duckdb.InvalidInputException as error:
            self._blame(list(files))
            raise Error(plain_message(error)) from None

    def _write(self, files: Mapping[Path, Mapping[str, str | None]], target: Path, tidy: bool) -> dict[str, str]:
        texts = [self._text(path, tidy) for path in files]
        selects = [self._with_partition(text.rows, own) for text, own in zip(texts, files.values(), strict=True)]
        whole = TextTable(f"({' union all by name '.join(selects)})", all(text.point_is_usual for text in texts))
        return Typing(self.database, whole, self.options, self.round_up).write(target)

    def _with_partition(self, rows: str, values: Mapping[str, str | None]) -> str:
        own = self.database.describe(f"from {rows}").types if values else {}
        added = {
            name: "null" if value is None else literal(value) for name, value in values.items() if fold(name) not in own
        }
        return f"select *{''.join(f', {value}::varchar as {quote(name)}' for name, value in added.items())} from {rows}"

    def _text(self, path: Path, tidy: bool) -> TextTable:
        format, spare = locating.format_of(path), self.folder / uuid.uuid4().hex
        if locating.is_packed(path):
            path = unpack(path, spare.with_suffix(".unpacked"))
        if format == locating.WORKBOOK:
            return workbook_text(path, self.options, spare)
        if format == locating.JSON_LINES:
            return json_lines_text(self.database, path, self.options, spare)
        return delimited_text(in_utf8(path, self.options, spare, tidy), self.options)

    def _blame(self, files: Sequence[Path]) -> None:
        for path in files:
            try:
                self.database.execute(f"select max(columns(*)) from {self._text(path, tidy=True).rows}")
            except duckdb.InvalidInputException as error:
                if locating.format_of(path) == locating.DELIMITED:
                    cause = malformed(error)
                else:
                    cause = f"{plain_message(error).rpartition(chr(34) + ', ')[2]} Each line must be one JSON object."
                raise Error(f"{f'in {path.name}, ' * (len(files) > 1)}{cause}") from None


def unpack(path: Path, target: Path) -> Path:
    packing = path.suffix.lower()
    try:
        with ExitStack() as stack:
            if packing == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
                if len(members) != 1:
                    raise Error(f"the archive holds {len(members)} files. Unpack it, and name the one to read.")
                source = archive.open(members[0])
            else:
                codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(packing)
                source = pa.input_stream(path, codec) if codec else lzma.open(path)  # noqa: SIM115
            shutil.copyfileobj(stack.enter_context(source), stack.enter_context(target.open("wb")), 2**20)
    except (zipfile.BadZipFile, lzma.LZMAError, RuntimeError, EOFError) as error:
        raise Error(f"it cannot be unpacked: {error}. Export it again.") from None
    return target
