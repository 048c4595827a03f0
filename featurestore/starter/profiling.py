"""Guess what a table's columns are. A wrong fact would be a leak, so whatever is in doubt is left unreadable."""

import datetime as dt
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from featurestore.definitions.catalog import AS_OF, DATE, TIME_TYPES, UNTYPED, Schema, is_number
from featurestore.definitions.sql import quote
from featurestore.errors import Error
from featurestore.storage.database import Database

# Each is matched against the words of a column's name.
_ID = "id|key|number|no|nr|ref|uuid"
_WHO = "customer|user|account|client|patient|member|caller|merchant|seller|buyer|supplier|vendor|store|device"
_BEGINS = r"creat\w*|issue\w*|open\w*|order\w*|start\w*|event|occur\w*|invoice\w*|book\w*|placed|submit\w*|timestamp"
_AHEAD = r"due|deadline|sched\w*|planned|expected|promised"
_ENDS = r"(paid|pay|settle|clos|resol|deliver|ship|return|cancel|end|complet|refund|churn)\w*"
_CHANGES = r"status|state|late|last|latest|final|current|updat\w*|modif\w*|result|outcome|total|count|balance|actual"
_SUMS = "amount|price|quantity|qty"
_DESCRIBES = f"{_SUMS}|country|region|currency|channel|product"
_NEARLY_ALL = 0.98


@dataclass(frozen=True)
class Column:
    stored: str
    name: str
    type: str
    filled: int
    distinct: int

    def says(self, *words: str) -> bool:
        return bool(re.search(f"(^|_)({'|'.join(words)})(_|$)", self.name))


@dataclass
class Profile:
    columns: list[Column]
    key: Column | None
    event: Column
    entity: Column | None = None
    due: Column | None = None
    amount: Column | None = None
    facts: list[Column] = field(default_factory=list)
    outcomes: dict[Column, list[Column]] = field(default_factory=dict)
    doubts: dict[Column, str] = field(default_factory=dict)
    days: tuple[dt.date, ...] = ()
    """The first event's, the one that starts the latest fifth, and the last."""
    undated: int = 0
    usual_wait: int = 0
    """The days until the first outcome clock passes, for half of the rows."""

    @property
    def event_is_doubtful(self) -> bool:
        return self.event.says(_ENDS, _CHANGES)


class Profiler:
    def __init__(self, database: Database, relation: str, schema: Schema) -> None:
        self._database, self._relation = database, relation
        (self._rows,), taken = self._ask("count(*)"), {AS_OF, "split", "row_id"}
        self._columns = [self._column(stored, type, taken) for stored, type in schema.columns]

    def _ask(self, *values: str) -> tuple[Any, ...]:
        return self._database.execute(f"select {', '.join(values)} from {self._relation}")[0]

    def _column(self, stored: str, type: str, taken: set[str]) -> Column:
        name = re.sub(r"[\W_]+", "_", re.sub("(?<=[a-z])(?=[A-Z])", "_", stored)).strip("_").lower() or "column"
        while name in taken:
            name += "_"
        taken.add(name)
        if type in TIME_TYPES and self._ask(f"bool_and({quote(stored)} = {quote(stored)}::date)")[0]:
            type = DATE
        return Column(stored, name, type, *self._ask(f"count({quote(stored)})", f"count(distinct {quote(stored)})"))

    def profile(self) -> Profile:
        times = [column for column in self._columns if column.type in TIME_TYPES]
        others = [column for column in self._columns if column not in times]
        ids = [column for column in others if column.type != "DOUBLE" and column.says(_ID, _WHO)]
        profile = Profile(self._columns, _first(c for c in ids if c.distinct == self._rows), self._event(times))
        for column in (column for column in times if column != profile.event):
            self._place_time(profile, column)
        profile.outcomes = dict(sorted(profile.outcomes.items(), key=lambda pair: not pair[0].says(_ENDS)))
        for column in (column for column in others if column != profile.key):
            self._place(profile, column, column in ids)
        repeated = [column for column in ids if column in profile.facts and 1 < column.distinct < column.filled]
        profile.entity = max(repeated, key=lambda column: (column.says(_WHO), column.distinct), default=None)
        profile.amount = _first(column for column in profile.facts if is_number(column.type) and column.says(_SUMS))
        event, profile.undated = quote(profile.event.stored), self._rows - profile.event.filled
        profile.days = self._ask(f"min({event})::date", f"quantile_disc({event}, 0.8)::date", f"max({event})::date")
        if clock := _first(profile.outcomes):
            profile.usual_wait = max(self._ask(f"median({self._wait(profile, clock)})::int")[0], 1)
        return profile

    def _event(self, times: list[Column]) -> Column:
        if not (whole := [column for column in times if column.filled >= _NEARLY_ALL * self._rows > 0]):
            cure = "If dates were read as text, give their format with --option dateformat=%d.%m.%Y. If they are in "
            cure += "another file, write a source that joins the two."
            raise Error(f"no column has a date or a time in every row, so nothing tells when a row happened. {cure}")

        def rank(column: Column) -> tuple[bool, bool, int]:
            begins = column.says(_BEGINS) and not column.says(_AHEAD, _ENDS, _CHANGES)
            return begins, not column.says(_AHEAD, _ENDS), sum(self._follows(other, column) for other in times)

        return max(whole, key=rank)

    def _follows(self, later: Column, earlier: Column) -> bool:
        share = self._ask(f"avg(({quote(later.stored)}::date >= {quote(earlier.stored)}::date)::int)")[0]
        return bool((share or 0) >= _NEARLY_ALL)

    def _wait(self, profile: Profile, clock: Column) -> str:
        return f"({quote(clock.stored)}::date - {quote(profile.event.stored)}::date)"

    def _place_time(self, profile: Profile, column: Column) -> None:
        if not self._follows(column, profile.event):
            profile.doubts[column] = f"a time that does not follow {profile.event.name}"
        elif column.says(_AHEAD) and not column.says(_CHANGES):
            profile.facts.append(column)
            profile.due = profile.due or column
        elif column.says(_CHANGES):
            profile.doubts[column] = (
                "it may be overwritten; if rows are versions, use it as known_at, with revised=True"
            )
        else:
            profile.outcomes[column] = []

    def _place(self, profile: Profile, column: Column, is_id: bool) -> None:
        own = quote(column.stored)
        for clock in profile.outcomes:
            if (
                column.filled < self._rows
                and self._ask(f"bool_and(({own} is null) = ({quote(clock.stored)} is null))")[0]
            ):
                profile.outcomes[clock].append(column)
                return
        told = (
            clock
            for clock in profile.outcomes
            if is_number(column.type) and not is_id
            if 0.5 < abs(self._ask(f"corr({own}, {self._wait(profile, clock)})")[0] or 0) <= 2
        )
        if column.type == UNTYPED:
            profile.doubts[column] = "it is empty"
        elif follows := _first(told):
            profile.doubts[column] = f"it goes with {follows.name}, so it is probably an outcome"
        elif column.says(_CHANGES, _ENDS):
            profile.doubts[column] = "its name suggests that it is filled in or changed later"
        elif column.says(_DESCRIBES) or (column.says(_WHO) and (column.says(_ID) or "_" not in column.name)):
            profile.facts.append(column)
        else:
            profile.doubts[column] = "nothing tells when it became known"


def _first(columns: Iterable[Column]) -> Column | None:
    return next(iter(columns), None)
