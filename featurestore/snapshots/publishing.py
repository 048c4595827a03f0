"""Write a snapshot where no reader looks, then move it into place in one step."""

import json
import math
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from featurestore.definitions.catalog import AS_OF, fold
from featurestore.errors import Error
from featurestore.snapshots.exporting import text_columns
from featurestore.snapshots.snapshot import MANIFEST, Snapshot
from featurestore.storage.digests import FileDigests, digest, file_digest, file_digests
from featurestore.storage.files import StateFolder, flush_to_disk
from featurestore.storage.parallel import in_parallel

PART_ROWS = 2**18


class Part(NamedTuple):
    path: Path
    rows: int
    hash: str
    is_flushed: bool


def write_parts(table: pa.Table, folder: Path, flush: bool = True) -> list[Part]:
    """Under names that nothing else has. An empty table has one part, which gives its columns."""

    def write(rows: pa.Table) -> Part:
        path = folder / f"{uuid.uuid4().hex}.parquet"
        pq.write_table(rows, path, **_encodings(rows.schema))
        if flush:
            flush_to_disk(path)
        return Part(path, rows.num_rows, file_digest(path), flush)

    # An even number of equal parts keeps the cores busy to the end.
    parts = 2 * math.ceil(table.num_rows / (2 * PART_ROWS)) if table.num_rows > PART_ROWS // 4 else 1
    size = max(math.ceil(table.num_rows / parts), 1)
    return in_parallel(write, (table.slice(start, size) for start in range(0, table.num_rows or 1, size)))


class Draft:
    def __init__(self, state: StateFolder) -> None:
        self._state = state
        self._folder = state.make(state.scratch() / uuid.uuid4().hex)
        self._parts: list[dict[str, Any]] = []
        self._unflushed: list[Path] = []

    def adopt(self, parts: Iterable[Part]) -> None:
        for part in parts:
            path = part.path.rename(self._folder / f"part-{len(self._parts):05}.parquet")
            self._parts.append({"file": path.name, "rows": part.rows, "hash": part.hash})
            self._unflushed += [] if part.is_flushed else [path]

    def publish(self, manifest: dict[str, Any]) -> Snapshot:
        """A sound snapshot with the same id is never replaced: it may be in use, and it has the same content."""
        target = self._state.make(self._state.snapshots) / manifest["id"]
        is_taken = target.exists()
        if is_taken and (existing := sound_snapshot(target)) is not None:
            return existing
        manifest = manifest | {"rows": sum(part["rows"] for part in self._parts), "parts": self._parts}
        sealed = manifest | {"checksum": digest(manifest)}
        (self._folder / MANIFEST).write_text(json.dumps(sealed, indent=2), encoding="utf-8")
        in_parallel(flush_to_disk, [*self._unflushed, self._folder / MANIFEST])
        # Asked again, since another build may have mended it during the flush.
        if is_taken and sound_snapshot(target) is None:
            with suppress(FileNotFoundError):  # Another build has just done the same.
                target.rename(self._folder.with_suffix(".damaged"))
        try:
            self._state.publish(self._folder, target)
        except OSError:
            if not target.exists():
                raise
        return Snapshot.open(target)


def _encodings(schema: pa.Schema) -> dict[str, Any]:
    """Deltas make whole numbers and times as small as compression does, in half the time. Floats hardly compress."""
    whole = [
        f.name
        for f in schema
        if pa.types.is_integer(f.type) or pa.types.is_timestamp(f.type) or pa.types.is_date(f.type)
    ]
    plain = {*whole, *(field.name for field in schema if pa.types.is_floating(field.type))}
    return {
        "use_dictionary": text_columns(schema),
        "column_encoding": dict.fromkeys(whole, "DELTA_BINARY_PACKED"),
        "compression": {name: "none" if name in plain else "snappy" for name in schema.names},
        "write_statistics": [name for name in schema.names if fold(name) in (AS_OF, "split")],
        "write_batch_size": 2**15,
    }


def sound_snapshot(path: Path, digests: FileDigests = file_digests) -> Snapshot | None:
    try:
        snapshot = Snapshot.open(path)
        return snapshot if snapshot.is_intact(digests) else None
    except Error, LookupError:
        return None
