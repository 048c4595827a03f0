"""What is known of a table without reading it: its columns, their types and its clocks."""

import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

DATE = "DATE"
TIMESTAMP = "TIMESTAMP"
TIMESTAMPTZ = "TIMESTAMP WITH TIME ZONE"
BOOLEAN = "BOOLEAN"
VARCHAR = "VARCHAR"
UNTYPED = '"NULL"'
TIME_TYPES = frozenset({DATE, TIMESTAMP, TIMESTAMPTZ})
INTEGER_TYPES = frozenset(
    f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
)

AS_OF = "as_of"
MATURES_AT = "matures_at"
SUPERSEDED_AT = "superseded_at"

_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(name: str) -> str:
    """A column's name as DuckDB compares it. Inside the product every name is folded."""
    return name.translate(_LOWER_CASE)


def is_number(type: str) -> bool:
    return type in INTEGER_TYPES or type in ("FLOAT", "DOUBLE") or (type.startswith("DECIMAL") and type.endswith(")"))


@dataclass(frozen=True)
class Schema:
    """Columns in order, as (the user's spelling, DuckDB's type)."""

    columns: tuple[tuple[str, str], ...]

    @cached_property
    def types(self) -> dict[str, str]:
        return {fold(name): type for name, type in self.columns}

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {fold(name): name for name, _ in self.columns}

    @property
    def names(self) -> list[str]:
        return list(self.types)

    def only(self, names: Iterable[str]) -> Schema:
        return Schema(tuple((self.spellings[name], self.types[name]) for name in dict.fromkeys(names)))

    def without(self, names: Iterable[str]) -> Schema:
        dropped = set(names)
        return self.only(name for name in self.types if name not in dropped)

    def __add__(self, other: Schema) -> Schema:
        return Schema(self.columns + other.columns)


@dataclass(frozen=True)
class SourceTable:
    """A source as other definitions see it: its readable columns, and when each is known."""

    name: str
    schema: Schema
    key: tuple[str, ...] = ()
    event_time: str | None = None
    known_at: str | None = None
    outcomes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    inclusive: bool = False
    revised: bool = False
    tie_break: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    offsets: tuple[tuple[str, str, int], ...] = ()
    """(a, b, microseconds): the source computes column a as column b plus that much."""

    @property
    def clocks(self) -> list[str]:
        """The columns that decide what is visible."""
        return [self.known_at, *self.outcomes] if self.known_at else []

    @property
    def row_key(self) -> tuple[str, ...]:
        """The columns that tell one row from every other, if any do."""
        if self.revised and self.known_at:
            return tuple(dict.fromkeys((*self.key, self.known_at, *self.tie_break)))
        return self.key

    @cached_property
    def clock_of(self) -> dict[str, str]:
        """For each outcome column, clocks included, the clock at which it is filled in."""
        return {column: clock for clock, columns in self.outcomes.items() for column in (clock, *columns)}


@dataclass(frozen=True)
class FeatureTable:
    """A feature as another one sees it: one row for each distinct value of its spine columns."""

    name: str
    schema: Schema
    spine: tuple[str, ...]


Table = SourceTable | FeatureTable
