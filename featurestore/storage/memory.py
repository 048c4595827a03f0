"""How much memory rows take, and how a limit is shared out."""

from typing import NamedTuple

from featurestore.definitions.catalog import TIME_TYPES, Schema, is_number

_COPIES = 3
"""Of each value, at the height of the work: as it is read or folded, as it is gathered, and as it is written."""


def bytes_per_row(schema: Schema) -> int:
    return _COPIES * sum(8 if is_number(type) or type in TIME_TYPES else 24 for type in schema.types.values())


class MemoryShares(NamedTuple):
    """In bytes. The rest of the limit is for Python and its libraries, and for what the allocators keep."""

    duckdb: int
    arrays: int
    """What may be held in Arrow and NumPy."""

    @classmethod
    def of(cls, limit: int) -> MemoryShares:
        return cls(int(limit * 0.4), int(limit * 0.35))
