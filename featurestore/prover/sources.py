"""The rules for sources. A source is trusted and never rewound from within, so it must not hide the future in a row."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import product

from sqlglot import exp

from featurestore.definitions.catalog import DATE, TIME_TYPES, SourceTable
from featurestore.definitions.durations import DAY, parse_duration
from featurestore.definitions.functions import SCALAR_FUNCTIONS
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import as_written, function_name, offset_of
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule
from featurestore.prover.lineage import JoinStep, Lineage, Origin, Raw
from featurestore.prover.scalars import reads_wall_clock, wall_clock

Offsets = tuple[tuple[str, str, int], ...]
_ACROSS_ROWS: dict[type[exp.Expr], str] = {
    exp.Window: "A window",
    exp.AnonymousAggFunc: "An aggregate",
    exp.WithinGroup: "An aggregate",
    exp.Group: "GROUP BY",
    exp.Limit: "LIMIT",
    exp.Offset: "OFFSET",
    exp.Intersect: "INTERSECT",
    exp.Except: "EXCEPT",
}


def check_source(source: SourceTable, query: exp.Query, inputs: dict[str, list[str]]) -> tuple[list[Flaw], Offsets]:
    """The source's flaws, and the clocks that it derives from others by a constant."""
    if flaws := list(_not_row_wise(query)):
        return flaws, ()
    lineage = Lineage(inputs)
    origins = lineage.of_query(query)
    if source.known_at:
        flaws = list(_ClockRules(source, origins, lineage).flaws())
    return flaws, () if flaws else tuple(_offsets(source, origins))


def _not_row_wise(query: exp.Query) -> Iterator[Flaw]:
    help = "Keep the source row by row, and do this in a feature, where it is proved."
    for node in query.walk(prune=lambda node: isinstance(node, exp.Window | exp.WithinGroup)):
        what = _ACROSS_ROWS.get(type(node))
        if isinstance(node, exp.Distinct) and node.args.get("on"):
            what = "DISTINCT ON"
        elif isinstance(node, exp.Join) and (node.method or node.kind in ("SEMI", "ANTI")):
            what = f"This {node.method or node.kind} join"
        elif isinstance(node, exp.Query) and node.parent and not isinstance(node.parent, _HOLD_TABLES):
            what = "A subquery"
        if what:
            message = f"{what} makes a row of the source depend on other rows, which may lie in its future."
            yield Flaw(Rule.SOURCE_NOT_ROW_WISE, message, help, offset_of(node))
        elif reads_wall_clock(node):
            yield wall_clock(node)
        elif isinstance(node, exp.Anonymous) and function_name(node) not in SCALAR_FUNCTIONS:
            yield not_understood(node, f"The function `{function_name(node)}`", "Use another, or waive this.")


_HOLD_TABLES = (exp.From, exp.Join, exp.CTE, exp.Lateral, exp.Subquery, exp.SetOperation)


class _ClockRules:
    def __init__(self, source: SourceTable, origins: dict[str, Origin], lineage: Lineage) -> None:
        self._source, self._lineage = source, lineage
        self._columns = {name: origins[name] for name in source.schema.names if name in origins}
        self._facts = {name: origin for name, origin in self._columns.items() if name not in source.clock_of}
        self._clock_scans = {raw.scan for raw in origins[source.known_at or ""].raws}
        self._clocks = [clock for clock in source.outcomes if clock in origins]
        self._owners: dict[Raw, set[str]] = {}
        self._assign_raw_columns()
        # A joined table that brings an outcome's clock has no row until then, so all of it is that outcome.
        self._scan_owners: dict[int, set[str]] = {}
        for raw, clocks in self._owners.items():
            supplied = {clock for clock in clocks if raw in origins[clock].raws}
            if raw.scan not in self._clock_scans and supplied:
                self._scan_owners.setdefault(raw.scan, set()).update(supplied)

    def _assign_raw_columns(self) -> None:
        """Decide which raw columns are outcomes. A column is what its plainest use declares it to be."""
        outcomes = {name: origin for name, origin in self._columns.items() if name not in self._facts}
        for name, origin in outcomes.items():
            for raw in origin.copies:
                is_clock, taken = name in self._clocks, self._owners.get(raw)
                if is_clock or not taken:
                    self._owners.setdefault(raw, set()).add(self._source.clock_of[name])
        copied_facts = frozenset[Raw]().union(*(origin.copies for origin in self._facts.values()))
        # A fact repeated under an outcome is only revealed later than it need be.
        self._owners = {
            raw: clocks
            for raw, clocks in self._owners.items()
            if raw not in copied_facts
            or any(raw in outcomes[clock].copies for clock in self._clocks)
            or self._is_renamed(raw)
        }
        fact_shapes, settled = {origin.shape for origin in self._facts.values()}, {*self._owners, *copied_facts}
        for name in sorted(outcomes, key=lambda name: name not in self._clocks):
            clock, own = self._source.clock_of[name], _raws_outside(outcomes[name], fact_shapes)
            if name == clock or not any(clock in self._owners.get(raw, ()) for raw in own):
                for raw in own - settled:
                    if name == clock or raw not in self._owners:
                        self._owners.setdefault(raw, set()).add(clock)

    def _is_renamed(self, raw: Raw) -> bool:
        """Whether the raw column is declared an outcome under its own name, and a fact only under another."""
        return raw.column in self._source.clock_of and raw in self._columns[raw.column].copies

    def _clocks_of(self, raw: Raw) -> set[str]:
        return self._owners.get(raw) or self._scan_owners.get(raw.scan) or set()

    def flaws(self) -> Iterator[Flaw]:
        for name, origin in self._columns.items():
            clock = self._source.clock_of.get(name)
            if late := sorted(
                raw for raw in origin.influences if self._clocks_of(raw) and clock not in self._clocks_of(raw)
            ):
                yield self._mixed(name, clock, late[0], origin)
        vouched = frozenset[Raw]().union(*(origin.raws for origin in self._facts.values()))
        for test in self._lineage.filters:
            in_join = isinstance(test.node.find_ancestor(exp.Join, exp.Select), exp.Join)
            if unknown := sorted(raw for raw in test.influences if self._clocks_of(raw)) or sorted(
                () if in_join else test.raws - vouched
            ):
                message = (
                    f"The filter reads `{unknown[0].column}`, which is not a fact, so which rows exist may depend "
                )
                help = "Declare the column a fact if it is known with the row. Otherwise filter in a feature."
                yield Flaw(Rule.SOURCE_FILTER, message + "on what happened later.", help, offset_of(test.node))
        for listed in self._lineage.unnested:
            if late := sorted(raw for raw in listed.influences if self._clocks_of(raw) or raw not in vouched):
                message = f"How many rows there are depends on `{late[0].column}`, which is not a fact."
                help = "Unnest it in a feature, or in a source of its own whose rows are known when it is."
                yield Flaw(Rule.SOURCE_FILTER, message, help, offset_of(listed.node))
        for step in self._lineage.joins:
            yield from self._join_flaws(step)

    def _mixed(self, name: str, clock: str | None, raw: Raw, origin: Origin) -> Flaw:
        other = min(self._clocks_of(raw))
        known = f"known at `{clock}`" if clock else "a fact"
        message = (
            f"`{name}` is declared {known}, but it is computed from `{raw.column}`, which is known only at `{other}`."
        )
        help = f"List it under `{other}` in `outcomes`, or compute it in a feature."
        if name == raw.column and raw in self._columns[other].copies:
            message = f"`{name}` is declared {known}, but the outcome clock `{other}` is a copy of it."
            nothing = "0" if self._source.schema.types[name] == DATE else "interval 0 day"
            help = f"Leave `{name}` out. Or, if it is scheduled ahead, write `{name} + {nothing} as {other}`."
        return Flaw(Rule.SOURCE_MIXES_CLOCKS, message, help, offset_of(origin.node))

    def _join_flaws(self, step: JoinStep) -> Iterator[Flaw]:
        join, at = step.node, offset_of(step.node.this)
        joins_inputs = step.left and step.right
        if not self._source.key and (joins_inputs or any(map(self._clocks_of, step.reads))):
            message = "A join can repeat rows, and the source has no `key` to check that by."
            yield Flaw(Rule.SOURCE_JOIN, message, 'Add `key="..."` to the header.', at)
        if not joins_inputs:
            return
        if table := self._joined_to_itself(step):
            message = f"The source joins `{table}` to itself, and the other row or its outcomes may lie in the future."
            help = "List the other row's time as an outcome, with its facts under that. Or do the join in a feature."
            yield Flaw(Rule.SOURCE_JOIN, message, help, at)
        required = {"LEFT": [step.left], "RIGHT": [step.right], "FULL": [step.left, step.right]}.get(
            join.side, [step.right]
        )
        supplies_clock = all(scans & self._clock_scans for scans in required) or (
            join.side == "LEFT" and not step.left & self._scan_owners.keys()
        )
        # If the other side gives the row neither its clock nor its key, it only decides which rows are kept.
        own_scans = self._clock_scans | {raw.scan for name in self._source.key for raw in self._columns[name].raws}
        only_filters = step.left <= self._scan_owners.keys() or not step.left & own_scans
        if not supplies_clock or (not join.side and only_filters):
            message = (
                f"The join with `{as_written(join.this.args['alias'])}` keeps only rows that find a match, and the "
            )
            message += "match may come after the row was known."
            help = f"Start from the table that has `{self._source.known_at}`, and LEFT JOIN the other."
            yield Flaw(Rule.SOURCE_JOIN, message, help, at)

    def _joined_to_itself(self, step: JoinStep) -> str | None:
        """What the header says of a table holds of each mention of it: rows come in time, and outcomes later."""
        tables = self._lineage.scans
        timed = self._clock_scans | self._scan_owners.keys()
        read = frozenset[Raw]().union(
            *(origin.influences for origin in (*self._columns.values(), *self._lineage.filters))
        )
        for one, other in (*product(step.left, step.right), *product(step.right, step.left)):
            if tables[one] != tables[other] or one not in timed:
                continue
            if other not in timed:
                return tables[one]
            for raw in (raw for raw in read if raw.scan == other and one in self._clock_scans):
                needed = self._clock_columns(self._owners.get(Raw(one, raw.column), ()))
                if not needed <= self._clock_columns(self._clocks_of(raw)):
                    return tables[one]
        return None

    def _clock_columns(self, clocks: Iterable[str]) -> set[str]:
        return {raw.column for clock in clocks for raw in self._columns[clock].raws}


def _raws_outside(origin: Origin, shapes: set[int]) -> frozenset[Raw]:
    """The raw columns that a value reads, other than through parts that have these shapes."""
    found, seen, pending = set(), set(), [origin]
    while pending:
        part = pending.pop()
        if part not in seen and (part is origin or part.shape not in shapes or part.shape == origin.shape):
            seen.add(part)
            found |= {part.raw} if part.raw else set()
            pending += part.parts
    return frozenset(found)


def _offsets(source: SourceTable, origins: dict[str, Origin]) -> Iterator[tuple[str, str, int]]:
    types = source.schema.types
    timed = [name for name, origin in origins.items() if types.get(name) in TIME_TYPES and origin.raws]
    times = {name: _without_offset(origins[name], types[name]) for name in timed}
    first_with_base: dict[Hashable, tuple[str, int]] = {}
    for name, (base, micros) in times.items():
        other, other_micros = first_with_base.setdefault(base, (name, micros))
        if other != name:
            yield name, other, micros - other_micros


def _without_offset(origin: Origin, type: str, joins: frozenset[Origin] = frozenset()) -> tuple[Hashable, int]:
    """A time without the constants added to it, and their sum. The outer joins that can make it NULL are part of it."""
    while isinstance(origin.node, exp.Column) and origin.parts:
        origin, joins = origin.parts[0], joins.union(origin.matched_on)
    if isinstance(origin.node, exp.Add | exp.Sub):
        added, micros = origin.parts[1].node, None
        if isinstance(added, exp.Interval) and added.this.is_string and "." not in added.name:
            length = parse_duration(f"{added.name} {added.text('unit')}")
            micros = length.fixed_micros if length and not length.months else None
        elif added.is_int and type == DATE:
            micros = int(added.to_py()) * DAY
        if micros is not None:
            base, before = _without_offset(origin.parts[0], type, joins)
            return base, before + (micros if isinstance(origin.node, exp.Add) else -micros)
    return (origin.shape, joins), 0
