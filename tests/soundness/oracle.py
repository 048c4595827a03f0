"""The law, tested by brute force: all the data and the whole spine, against one row and the data of its time."""

import calendar
import datetime as dt
import math
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import duckdb

from tests.soundness.rendering import compiled_sql, with_shuffled_asof_joins, written_sql
from tests.soundness.rewinding import Cutoff, View
from tests.soundness.world import DATE, DAY, HOUR, REQUEST_COLUMNS, as_instant, midnight

_SHUFFLES = 12


class Probe(NamedTuple):
    """One replay: the view to rewind to, the lone spine row, and the rows of a result that it speaks for."""

    view: View
    spine: list
    concerns: Callable

    def __str__(self):
        return f"{self.spine[0]}" if self.spine else f"as_of {self.view.cutoff.time}, {set(self.view.allowance) or ''}"


class Trial:
    """One definition, on data that meets the obligations. It raises duckdb.Error if its SQL does not run."""

    def __init__(self, definition, tables, obligations, random):
        self._definition, self._tables, self._random = definition, tables, random
        self._everything = View(obligations)
        self._types, self._spine = _spine_of(definition, tables.world.requests)
        self._results = {}
        self.rows = self._whole()
        needed = {"as_of", *["row_id"] * bool(definition.anchors), *definition.keys}
        if self.rows and (missing := needed - set(self.rows[0])):
            raise duckdb.Error(f"The query does not return {missing}")

    def find_leak(self, most_probes, shuffles=_SHUFFLES, compiled=None):
        """What differs in the first replay that disagrees for a reason other than row order, if one does."""
        probes = self._dataset_probes() if self._definition.kind == "dataset" else self._spine_probes()
        for _, probe in zip(range(most_probes), probes, strict=False):

            def real(shuffle, probe=probe):
                return self._answer(self._whole(shuffle, compiled), probe)

            def past(shuffle, probe=probe):
                return self._answer(self._run(probe.view._replace(shuffle=shuffle), probe.spine, compiled), probe)

            if difference := _lasting_difference(real, past, shuffles):
                return f"For {probe}\n  all the data gives {difference[0]}\n  and the replay gives {difference[1]}"
        return None

    def find_mismatch(self, compiled):
        """How the product's SQL differs from the author's, if it does."""

        def theirs(shuffle):
            return _sorted(self._whole(shuffle, compiled))

        if difference := _lasting_difference(lambda shuffle: _sorted(self._whole(shuffle)), theirs, _SHUFFLES):
            return f"As written it gives {difference[0]}\n  and compiled it gives {difference[1]}\n{compiled}"
        return None

    def _whole(self, shuffle=0, compiled=None):
        if (shuffle, compiled) not in self._results:
            view = self._everything._replace(shuffle=shuffle)
            self._results[shuffle, compiled] = self._run(view, self._spine, compiled)
        return self._results[shuffle, compiled]

    def _run(self, view, spine_rows, compiled=None):
        def source_table(name):
            return self._tables.source(name, view)

        spine = self._tables.table(self._types, spine_rows, view.shuffle) if spine_rows else ""
        if compiled:
            return self._tables.run(compiled_sql(compiled, spine, source_table))
        sql = written_sql(self._definition, spine, source_table)
        return self._tables.run(with_shuffled_asof_joins(sql, view.shuffle) if view.shuffle else sql)

    def _answer(self, rows, probe):
        rows = list(filter(probe.concerns, rows))
        if self._definition.kind != "dataset":
            # No row and a row of NULLs are the same answer.
            rows = [{name: row[name] for name in row if name not in self._definition.keys} for row in rows]
            rows = [row for row in rows if any(value is not None for value in row.values())]
        return _sorted(rows)

    def _spine_probes(self):
        is_label, keys = self._definition.kind == "label", self._definition.keys
        for asked in self._random.sample(self._spine, len(self._spine)):
            cutoff = Cutoff(asked["matures_at"], through=True) if is_label else Cutoff(as_instant(asked["as_of"]))

            def concerns(row, asked=asked):
                return all(_comparable(row[key]) == _comparable(asked[key]) for key in keys)

            yield Probe(self._everything._replace(cutoff=cutoff), [asked], concerns)

    def _dataset_probes(self):
        """Instants that the dataset has, in turn with some that it lacks and a replay might have."""
        world, random = self._tables.world, self._random
        anchors = [(row, clock) for name, clock in self._definition.anchors for row in world.rows[name] if row[clock]]
        present = {as_instant(row["as_of"]) for row in self.rows if row["as_of"]}
        likely = {as_instant(row[clock]) for row, clock in anchors}
        likely = likely or {*world.instants, *(world.pivot + n * DAY for n in range(-2, 3))}
        absent = random.sample(sorted(likely - present), len(likely - present))
        instants = random.sample(sorted(present), len(present))
        for place, instant in enumerate(absent):
            instants.insert(2 * place + 1, instant)
        for instant in instants:
            at_hand = [(row["id"], clock) for row, clock in anchors if as_instant(row[clock]) == instant]
            ids = sorted({id for id, _ in at_hand})
            # The allowance is for one row, so the others with the same stamp stay hidden.
            chosen = random.choice(ids) if ids else None

            def concerns(row, instant=instant, chosen=chosen):
                return _comparable(row["as_of"]) == instant and (chosen is None or row["row_id"] == chosen)

            allowance = frozenset(pair for pair in at_hand if pair[0] == chosen)
            yield Probe(self._everything._replace(cutoff=Cutoff(instant), allowance=allowance), [], concerns)


def _spine_of(definition, requests):
    if definition.kind == "dataset":
        return {}, []
    types = {name: REQUEST_COLUMNS.get(name, definition.as_of_type) for name in definition.keys}
    rows = {}
    for request in requests:
        row = request | {"as_of": request["asked_on" if definition.as_of_type == DATE else "asked_at"]}
        if definition.kind == "label":
            types["matures_at"] = definition.maturity_type
            row["matures_at"] = _maturity(definition, row)
        # A label may leave out its maturity only if the other columns determine it.
        rows[tuple(row[key] for key in definition.keys)] = {name: row[name] for name in types}
    return types, list(rows.values())


def _maturity(label, row):
    if label.matures_at:
        return row[label.matures_at]
    (count, unit), as_of = label.horizon.split(), as_instant(row["as_of"])
    if unit.startswith("month"):
        year, month = divmod(as_of.year * 12 + as_of.month - 1 + int(count), 12)
        end = as_of.replace(year, month + 1, min(as_of.day, calendar.monthrange(year, month + 1)[1]))
    else:
        end = as_of + int(count) * (HOUR if unit.startswith("hour") else DAY)
    return end.date() if label.maturity_type == DATE else end


def _lasting_difference(first, second, shuffles):
    """The two answers, if they differ and neither changes with the order in which the rows are stored."""
    expected = "nothing"
    try:
        expected = first(0)
        found = second(0)
    except duckdb.Error as error:
        return expected, f"an error: {error}"
    if _alike(expected, found):
        return None
    try:
        steady = all(_alike(expected, first(n)) and _alike(found, second(n)) for n in range(1, shuffles + 1))
    except duckdb.Error:
        return None
    return (expected, found) if steady else None


def _comparable(value):
    if isinstance(value, dt.date) and not isinstance(value, dt.datetime):
        return midnight(value)
    return float(value) if isinstance(value, Decimal) else value


def _sorted(rows):
    lines = [tuple(map(_comparable, row.values())) for row in rows]
    return sorted(
        lines, key=lambda line: [f"{cell + 0:.6g}" if isinstance(cell, float) else str(cell) for cell in line]
    )


def _alike(a, b):
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_alike, a, b, strict=True))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9) or (math.isnan(a) and math.isnan(b))
    return a == b
