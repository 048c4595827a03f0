"""Find the row that names the columns, below any title."""

import re
import statistics
from collections.abc import Sequence

from featurestore.definitions.catalog import fold
from featurestore.errors import Error

FIRST_ROWS = 60
Row = Sequence[str]


def header_place(rows: Sequence[Row], skip: int | None) -> int:
    """Of a file's first rows. A wrong choice cannot pass unseen, since a source asks for its columns by name."""
    filled = [place for place, row in enumerate(rows) if _reach(row) and place >= (skip or 0)]
    if not filled:
        raise Error("there is no header. A row near the top must name the columns.")
    length = max(statistics.multimode(len(rows[place]) for place in filled))
    width = max(_reach(rows[place]) for place in filled if len(rows[place]) == length)
    place = next(place for place in filled if len(rows[place]) == length and 2 * _reach(rows[place]) > width)
    has_values = any(re.fullmatch(r"[\d\s.,:/+-]*\d", field) for field in rows[place])
    return filled[0] if skip is not None or has_values else place


def _reach(row: Row) -> int:
    return max((place for place, field in enumerate(row, 1) if field.strip()), default=0)


def column_names(header: Row) -> list[str]:
    names = [name.strip(" \t\r\n\u00a0\ufeff\u200b") or f"column{place}" for place, name in enumerate(header)]
    folded = [fold(name) for name in names]
    if len(set(folded)) < len(folded):
        repeated = next(name for name in folded if folded.count(name) > 1)
        raise Error(f"there are two columns named `{repeated}`, letter case aside. Rename one.")
    return names
