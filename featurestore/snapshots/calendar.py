"""A dataset's calendar, as SQL: the split that a row is in, and when the next one starts."""

import itertools

from featurestore.definitions.catalog import AS_OF
from featurestore.definitions.headers import DatasetHeader
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.sources import end_of


def start_sql(header: DatasetHeader) -> str:
    """The time that decides a row's split."""
    if not header.group:
        return AS_OF
    # Rows with no group have nothing to do with each other.
    ungrouped = " and ".join(f"{quote(name)} is null" for name in header.group)
    return f"if({ungrouped}, {AS_OF}, min({AS_OF}) over (partition by {quoted(header.group)}))"


def split_sql(header: DatasetHeader) -> str:
    time = start_sql(header)
    arms = [
        f"when {time} >= date '{first}' and {time} < {end_of(last)} then '{name}'"
        for name, (first, last) in header.calendar.items()
    ]
    return f"case {' '.join(arms)} end" if arms else "null::varchar"


def next_start_sql(header: DatasetHeader) -> str:
    """NULL in the last split and outside the splits."""
    pairs = itertools.pairwise(header.calendar.items())
    arms = [f"when '{name}' then date '{start}'" for (name, _), (_, (start, _)) in pairs]
    return f"(case split {' '.join(arms)} end)" if arms else "null::date"
