"""Columns straight from Parquet, for when SQL has nothing to do to them. It takes half the time of going by DuckDB."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from featurestore.definitions.catalog import TIMESTAMP, VARCHAR

# The types that the two readers are known to agree on.
ARROW_TYPES = {
    "BIGINT": pa.int64(),
    "INTEGER": pa.int32(),
    "DOUBLE": pa.float64(),
    TIMESTAMP: pa.timestamp("us"),
    VARCHAR: pa.large_string(),
}


def read_columns(files: Sequence[Path], types: Mapping[str, str]) -> pa.Table | None:
    """None if some file does not store just these types."""
    wanted, tables = pa.schema({name: ARROW_TYPES[type] for name, type in types.items()}), []
    try:
        for path in files:
            with pq.ParquetFile(path, pre_buffer=False, binary_type=pa.large_binary()) as file:
                table = file.read(wanted.names)
            stored = [pa.large_string() if pa.types.is_string(type) else type for type in table.schema.types]
            if (table.column_names, stored) != (wanted.names, wanted.types):
                return None
            tables.append(table.cast(wanted))
    except pa.ArrowException, OSError:
        return None  # DuckDB reads it next, and says what is wrong.
    return pa.concat_tables(tables)
