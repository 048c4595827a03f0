"""How a memory limit is shared out."""

from __future__ import annotations

from typing import NamedTuple


class MemoryShares(NamedTuple):
    """In bytes. The rest of the limit is for Python and its libraries, and for what the allocators keep."""

    duckdb: int
    arrays: int
    """What may be held in Arrow and NumPy."""

    @classmethod
    def of(cls, limit: int) -> MemoryShares:
        return cls(int(limit * 0.4), int(limit * 0.35))
