"""Each feature's values, kept by a hash of its definition, its inputs and its rows."""

from pathlib import Path

import pyarrow as pa
import xxhash

from featurestore.engine.compiled import CompiledFeature
from featurestore.storage.digests import HashingSink
from featurestore.storage.files import StateFolder

_CHECKSUM_BYTES = 16


class ValueCache:
    """An entry is an Arrow stream and then its checksum. With `refresh`, entries are written and never read."""

    def __init__(self, state: StateFolder, refresh: bool) -> None:
        self.state, self.refresh = state, refresh

    def get(self, key: str, feature: CompiledFeature) -> pa.Table | None:
        try:
            content = memoryview(b"" if self.refresh else self._path(key).read_bytes())
        except FileNotFoundError:
            return None
        stream, checksum = content[:-_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
        return (
            pa.ipc.open_stream(pa.py_buffer(stream)).read_all() if xxhash.xxh3_128_digest(stream) == checksum else None
        )

    def put(self, key: str, feature: CompiledFeature, values: pa.Table) -> None:
        with self.state.writing(self._path(key)) as draft, draft.open("wb") as file:
            sink = HashingSink(file)
            with pa.ipc.new_stream(sink, values.schema) as writer:
                writer.write_table(values)
            file.write(sink.hash.digest())

    def _path(self, key: str) -> Path:
        return self.state.cache / "values" / f"{key}.arrow"
