"""Values as the audit compares and shows them."""

import math
from collections.abc import Sequence
from typing import Any

from featurestore.definitions.catalog import BOOLEAN, Schema, is_number
from featurestore.definitions.sql import quote

Row = tuple[Any, ...]


def comparable(schema: Schema, table: str) -> str:
    """A select list that Python can hold: it has no place for infinite times, nor for months in an interval."""

    def column(name: str, type: str) -> str:
        kept = type == BOOLEAN or is_number(type) or type.endswith((")", "]"))
        return f"{table}.{quote(name)}{'' if kept and 'TIME' not in type else '::varchar'}"

    return ", ".join(column(name, type) for name, type in schema.types.items())


def alike(a: Any, b: Any) -> bool:
    """Floats within a relative 1e-9, or within rounding of zero. All else exactly."""
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or (math.isnan(a) and math.isnan(b))
    if isinstance(a, dict) and isinstance(b, dict):
        return alike(list(a.items()), list(b.items()))
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(alike, a, b, strict=True))
    return bool(a == b)


def unmatched(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    """The rows that have no like among the others, each of which matches once."""
    by_exact_part: dict[str, list[Row]] = {}
    for other in others:
        by_exact_part.setdefault(_exact_part(other), []).append(other)
    left = []
    for row in rows:
        candidates = by_exact_part.get(_exact_part(row), [])
        place = next((place for place, other in enumerate(candidates) if alike(row, other)), None)
        if place is None:
            left.append(row)
        else:
            del candidates[place]
    return left


def same_rows(a: Sequence[Row], b: Sequence[Row]) -> bool:
    return len(a) == len(b) and not unmatched(a, b)


def _exact_part(row: Row) -> str:
    return repr([value for value in row if not isinstance(value, float | list | dict | tuple)])


def shown(value: Any) -> str | None:
    if isinstance(value, float):
        return f"{value:.12g}"
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
