"""Content hashes. They guard against change and damage, and are not meant to resist forgery."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import xxhash
lazy import pyarrow as pa

from featurestore.storage.parallel import in_parallel

FileDigests = Callable[[Sequence[Path]], list[str]]


def digest(*parts: Any) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, default=str).encode())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def file_digests(paths: Sequence[Path]) -> list[str]:
    return in_parallel(file_digest, paths)


class HashingSink:
    """Hashes what is written to it, and passes it on to a file if there is one."""

    closed = False

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self.hash, self._file = xxhash.xxh3_128(), file

    def write(self, data: bytes) -> None:
        self.hash.update(data)
        if self._file:
            self._file.write(data)


def table_digest(table: pa.Table) -> str:
    sink = HashingSink()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.hash.hexdigest()
