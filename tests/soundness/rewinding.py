"""The world as tables in plain DuckDB: whole, or as it stood at some time. Nothing here comes from the product."""

import datetime as dt
import random
from typing import NamedTuple

import duckdb

from tests.soundness.world import DAY, SOURCES, TICK, as_instant

# What a proof may ask of the data, in the words of the lint report.
OBLIGATIONS = {
    f"{source.name}.{clock} is never known before its row": (source.name, clock)
    for source in SOURCES.values()
    for clock in source.outcomes
    if not source.loaded_late
}


class Cutoff(NamedTuple):
    time: dt.date
    through: bool = False
    """A label sees through its maturity, and all else up to its as_of."""

    def knows(self, stamp, inclusive):
        if stamp is None:
            return False
        time, is_day = as_instant(self.time), not isinstance(stamp, dt.datetime)
        if self.through and not isinstance(self.time, dt.datetime):
            return as_instant(stamp) < time + DAY
        if is_day:
            return as_instant(stamp) + DAY <= time
        return stamp < time + TICK * (inclusive or self.through)


class View(NamedTuple):
    """Which version of the data a query reads."""

    obligations: frozenset = frozenset()
    """Rows that break these are left out."""
    cutoff: Cutoff | None = None
    allowance: frozenset = frozenset()
    """Each (row id, clock) that counts as known whatever its stamp."""
    shuffle: int = 0


def rewound(source, rows, view):
    for row in rows:
        clocks = [clock for name, clock in view.obligations if name == source.name]
        if any(row[clock] and row[clock] < row[source.known_at] for clock in clocks):
            continue
        if not view.cutoff or not source.known_at:
            yield row
            continue
        allowed = {clock for id, clock in view.allowance if id == row["id"]}
        if allowed or view.cutoff.knows(row[source.known_at], source.inclusive):
            pending = [
                clock
                for clock in source.outcome_clocks
                if clock not in allowed and not view.cutoff.knows(row[clock], source.inclusive)
            ]
            yield row | {name: None for clock in pending for name in (clock, source.outcomes.get(clock, clock))}


class Tables:
    """Makes each table when it is first asked for, and gives its name."""

    def __init__(self, world):
        self.world = world
        self._connect()

    def _connect(self):
        self._connection = duckdb.connect(config={"threads": 1, "python_enable_replacements": False})
        self._connection.execute("set TimeZone = 'UTC'")
        self._by_view, self._by_content = {}, {}

    def close(self):
        self._connection.close()

    def source(self, name, view):
        if (name, view) not in self._by_view:
            rows = rewound(SOURCES[name], self.world.rows[name], view)
            self._by_view[name, view] = self.table(SOURCES[name].columns, rows, view.shuffle)
        return self._by_view[name, view]

    def table(self, types, rows, shuffle=0):
        values = [tuple(row[name] for name in types) for row in rows]
        if shuffle == 1:
            values.reverse()
        elif shuffle:
            random.Random(shuffle).shuffle(values)
        content = tuple(types.items()), tuple(values)
        if content not in self._by_content:
            name = self._by_content[content] = f"table_{len(self._by_content)}"
            self._connection.execute(f"create table {name} ({', '.join(map(' '.join, types.items()))})")
            if values:
                lines = (", ".join("null" if cell is None else f"'{cell}'" for cell in line) for line in values)
                self._connection.execute(f"insert into {name} values ({'), ('.join(lines)})")
        return self._by_content[content]

    def run(self, sql):
        """The rows, as dicts."""
        try:
            result = self._connection.execute(sql)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
        except duckdb.FatalException, duckdb.InternalException:
            # Odd SQL can trip one of DuckDB's own assertions, after which it may refuse all queries.
            self._connect()
            raise
