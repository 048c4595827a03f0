"""`column_types.json`: the inputs' column types, committed so that lint can run where the data is absent."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import duckdb

from featurestore.definitions.catalog import Schema
from featurestore.errors import DataError, Error
from featurestore.storage.files import written_whole

FILE_NAME = "column_types.json"
_REWRITE = "Run `featurestore types` where the data is, and commit the file."


class RecordedTypes:
    """By source, then by the argument of its `seed` or `file`."""

    def __init__(self, root: Path) -> None:
        self.path = root / FILE_NAME

    @cached_property
    def _sources(self) -> dict[str, dict[str, Schema]] | None:
        if not self.path.exists():
            return None
        try:
            # Read back through DuckDB, since a type goes into SQL as it stands.
            return {
                source: {
                    location: Schema(tuple((name, str(duckdb.sqltype(type))) for name, type in columns.items()))
                    for location, columns in inputs.items()
                }
                for source, inputs in json.loads(self.path.read_bytes()).items()
            }
        except ValueError, TypeError, AttributeError, duckdb.Error:
            raise Error(f"{FILE_NAME} is damaged. {_REWRITE}") from None

    def get(self, source: str, location: str) -> Schema | None:
        return (self._sources or {}).get(source, {}).get(location)

    def require_same(self, source: str, location: str, found: Schema) -> None:
        """If types are recorded at all, what was proved from them must be what is built."""
        if self._sources is None:
            return
        recorded, actual = dict((self.get(source, location) or Schema(())).columns), dict(found.columns)
        for name in (name for name in actual | recorded if actual.get(name) != recorded.get(name)):
            raise DataError(
                f"{FILE_NAME} is out of date for the source `{source}`: `{name}` of {location} is "
                f"{actual.get(name, 'absent')} in the data, and {recorded.get(name, 'absent')} in the file. {_REWRITE}"
            )

    def write(self, sources: Mapping[str, Mapping[str, Schema]]) -> None:
        plain = {
            name: {at: dict(schema.columns) for at, schema in inputs.items()}
            for name, inputs in sorted(sources.items())
        }
        with written_whole(self.path) as draft:
            draft.write_text(json.dumps(plain, indent=2, ensure_ascii=False) + "\n", encoding="utf-8", newline="\n")
