"""What the planner asks of the kernels.

Expressions are SQL. Those about the history read the table `HISTORY`, and those about the spine read `SPINE`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from sqlglot import exp

SPINE, HISTORY = "__s", "__h"


class CannotSweep(Exception):
    """Why something has to run as plain SQL, and what would change that."""

    def __init__(self, reason: str, change: str = "") -> None:
        super().__init__(reason)
        self.reason, self.change = reason, change


class UnbrokenTie(Exception):
    """For these spine rows, history rows with different values come first together."""

    def __init__(self, rows: Any) -> None:
        self.rows = rows


class Bound(NamedTuple):
    """`time < edge + offset` if it `starts` a run, and otherwise `time >= edge + offset`. Edges rise with as_of."""

    time: str
    edge: str
    offset: int
    starts: bool
    null_passes: bool = False


class Run(NamedTuple):
    """For each history row, the spine rows of its entity that see it: neighbours, when they are sorted by as_of."""

    guards: frozenset[str] = frozenset()
    """Conditions on the history row alone, none of which is ever NULL."""
    bounds: frozenset[Bound] = frozenset()

    def __and__(self, other: Run) -> Run:
        return Run(self.guards | other.guards, self.bounds | other.bounds)


class Piece(NamedTuple):
    """A row's value, over a run. A row has several pieces if its value changes as time passes."""

    run: Run
    value: str = ""
    order: tuple[str, ...] = ()
    """What a value is compared by: numbers or times."""


@dataclass(frozen=True)
class Fold:
    """An aggregate, for each spine row. But for a pick, it passes over a NULL value."""

    kind: Literal["count", "sum", "mean", "variance", "distinct", "quantile", "pick"]
    pieces: tuple[Piece, ...]
    sample: bool = False
    """For a variance: divide by one less than the count."""
    fraction: Fraction = Fraction(0)
    position: Literal["between", "below", "above", "discrete"] = "between"
    """For a quantile: interpolate, take the value on one side, or take it as `quantile_disc` does."""
    greatest: tuple[bool, ...] = ()
    """For a pick: whether the greatest wins, for each key of the order."""
    nulls_win: tuple[bool, ...] = ()
    tie_values: tuple[str, ...] = ()
    """For a pick: values that must not differ between rows that tie for it."""

    def expressions(self) -> Iterator[str]:
        for run, value, order in self.pieces:
            yield from (
                *sorted(run.guards),
                *sorted(bound.time for bound in run.bounds),
                *filter(None, (value, *order)),
            )
        yield from self.tie_values

    def edges(self) -> set[str]:
        return {bound.edge for piece in self.pieces for bound in piece.run.bounds}


class Key(NamedTuple):
    history: str
    spine: str
    nulls_match: bool = False
    column: str = ""
    """The spine's column, if the key is nothing more."""


@dataclass(frozen=True)
class Pairing:
    """A history and how it meets the spine. Folds that have one pairing share one read and one grouping."""

    history: exp.Query = field(compare=False)
    history_sql: str
    """What it is compared by."""
    keys: tuple[Key, ...]
