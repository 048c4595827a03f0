"""A published training table."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
lazy import pandas as pd
lazy import pyarrow.compute as pc

from featurestore.engine.requests import to_pandas
from featurestore.errors import Error, did_you_mean
from featurestore.pages import notebook_table
from featurestore.snapshots.exporting import check_export_path, export
from featurestore.storage.digests import FileDigests, digest, file_digests

FORMAT = 1
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Snapshot:
    path: Path
    manifest: dict[str, Any] = field(repr=False)
    computed: tuple[str, ...] = field(default=(), compare=False)
    """The features and labels that this build ran, as opposed to finding in the cache."""

    @classmethod
    def open(cls, path: Path) -> Snapshot:
        try:
            manifest = json.loads((path / MANIFEST).read_bytes())
            format = int(manifest["format"])
        except OSError, ValueError, LookupError, TypeError:
            raise _damaged(path / MANIFEST) from None
        if format > FORMAT:
            raise Error(f"{path} was written by a newer featurestore. Upgrade to open it.")
        if manifest.get("checksum") != digest({key: value for key, value in manifest.items() if key != "checksum"}):
            raise _damaged(path / MANIFEST)
        return cls(path, manifest)

    @property
    def id(self) -> str:
        return str(self.manifest["id"])

    @property
    def dataset(self) -> str:
        return str(self.manifest["dataset"])

    @property
    def predictors(self) -> list[str]:
        """The columns that a model may learn from: no keys, entities, times or labels."""
        return [column["name"] for column in self.manifest["columns"] if column["predictor"]]

    def __len__(self) -> int:
        return int(self.manifest["rows"])

    def _repr_html_(self) -> str:
        counts, first = self.manifest["counts"], self.head(5)
        labels = list(counts[0]["labels"]) if counts else []
        splits = [
            [count["split"] or "(no split)", count["first"], count["last"], count["rows"]]
            + [", ".join(f"{rows:,} {status}" for status, rows in count["labels"][label].items()) for label in labels]
            for count in counts
        ]
        caption = f"`{self.dataset}`: {len(self):,} rows in snapshot {self.id}"
        rows = (["NULL" if value is None else str(value) for value in row.values()] for row in first.to_pylist())
        return notebook_table(caption, ["split", "first", "last", "rows", *labels], splits) + notebook_table(
            "The first rows:", first.column_names, rows
        )

    def to_arrow(self, split: str | None = None) -> pa.Table:
        splits = self.manifest["calendar"]["splits"]
        if split is not None and split not in splits:
            raise Error(f"`{self.dataset}` has no split `{split}`. {did_you_mean(split, splits)}")
        parts = (part.read() for part in self._parts())
        if split is not None:
            parts = (part.filter(pc.equal(part["split"], split)) for part in parts)
        return pa.concat_tables(parts)

    def to_pandas(self, split: str | None = None) -> pd.DataFrame:
        return to_pandas(self.to_arrow(split))

    def head(self, rows: int = 10) -> pa.Table:
        found: list[pa.RecordBatch] = []
        for part in self._parts():
            wanted = rows - sum(map(len, found))
            found += [batch for batch, _ in zip(part.iter_batches(max(wanted, 1)), range(wanted > 0), strict=False)]
            if sum(map(len, found)) >= rows:
                break
        return pa.Table.from_batches(found, part.schema_arrow)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the whole table as one Parquet or CSV file."""
        export((part.read() for part in self._parts()), check_export_path(path))

    def unchecked_columns(self, names: list[str]) -> pa.Table:
        """For a caller that has just found the snapshot intact."""
        return pa.concat_tables(pq.ParquetFile(self.path / part["file"]).read(names) for part in self.manifest["parts"])

    def is_intact(self, digests: FileDigests = file_digests) -> bool:
        return self._are_intact(self.manifest["parts"], digests)

    def _are_intact(self, parts: list[dict[str, Any]], digests: FileDigests = file_digests) -> bool:
        paths = [self.path / part["file"] for part in parts]
        return all(map(Path.is_file, paths)) and digests(paths) == [part["hash"] for part in parts]

    def _parts(self) -> Iterator[pq.ParquetFile]:
        for part in self.manifest["parts"]:
            if not self._are_intact([part]):
                raise _damaged(self.path / part["file"])
            with pq.ParquetFile(self.path / part["file"]) as file:
                yield file


def _damaged(path: Path) -> Error:
    return Error(f"{path} is missing or damaged. Build its dataset again, which replaces the snapshot.")
