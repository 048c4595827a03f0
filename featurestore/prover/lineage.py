"""Trace each column of a source back to the raw columns that it is computed from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from featurestore.definitions.sql import from_items, function_name, outline, unwrap

_PARSING = ("coalesce", "nullif", "replace", "strptime", "timezone", "to_timestamp", "trim", "try_strptime")


class Raw(NamedTuple):
    scan: int
    """Which mention of an input in the query."""
    column: str


@dataclass(frozen=True, eq=False)
class Origin:
    """How a value is computed. With `alternatives`, the parts are the branches of a union."""

    node: exp.Expr
    parts: tuple[Origin, ...] = ()
    raw: Raw | None = None
    alternatives: bool = False
    matched_on: tuple[Origin, ...] = ()
    """The conditions of the outer joins that decide whether the value is there."""
    among: object = None
    """Tells one mention of a union or an unnest from another that is written alike, whose row may be another."""

    @cached_property
    def raws(self) -> frozenset[Raw]:
        return frozenset([self.raw] if self.raw else ()).union(*(part.raws for part in self.parts))

    @cached_property
    def influences(self) -> frozenset[Raw]:
        return self.raws.union(*(origin.influences for origin in (*self.parts, *self.matched_on)))

    @cached_property
    def copies(self) -> frozenset[Raw]:
        """The raw columns that this is, but for parsing."""
        node = self.node
        parses = isinstance(node, exp.Cast | exp.Trim | exp.AtTimeZone | exp.Column) or function_name(node) in _PARSING
        if self.alternatives or (parses and len(self.raws) == 1):
            return frozenset([self.raw] if self.raw else ()).union(*(part.copies for part in self.parts))
        return frozenset()

    @cached_property
    def shape(self) -> int:
        """Equal for values that are computed alike."""
        if isinstance(self.node, exp.Column) and self.parts:
            return hash((self.parts[0].shape, self.matched_on)) if self.matched_on else self.parts[0].shape
        return hash(self.raw or (self.among, outline(self.node), *(part.shape for part in self.parts)))


class JoinStep(NamedTuple):
    node: exp.Join
    left: frozenset[int]
    right: frozenset[int]
    reads: frozenset[Raw]


@dataclass
class Lineage:
    """`tables` has the columns of each raw input."""

    tables: dict[str, list[str]]
    filters: list[Origin] = field(default_factory=list)
    unnested: list[Origin] = field(default_factory=list)
    """The lists and series that decide how many rows there are."""
    joins: list[JoinStep] = field(default_factory=list)
    scans: list[str] = field(default_factory=list)
    """The input of each scan."""
    _ctes: dict[str, tuple[exp.Expr, list[str]]] = field(default_factory=dict)

    def of_query(self, node: exp.Expr, outer: dict[tuple[str, str], Origin] | None = None) -> dict[str, Origin]:
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            self._ctes[cte.alias] = cte.this, cte.alias_column_names
        if isinstance(node, exp.SetOperation):
            left, right = self.of_query(node.this, outer), self.of_query(node.expression, outer)
            right = right if node.args.get("by_name") else _renamed(right, list(left))
            branches = {name: tuple(side[name] for side in (left, right) if name in side) for name in left | right}
            mention = object()
            return {name: Origin(node, parts, alternatives=True, among=mention) for name, parts in branches.items()}
        if not isinstance(node, exp.Select):
            return self.of_query(node.this, outer)
        columns, scans = dict(outer or {}), frozenset[int]()
        for item in from_items(node):
            scans = self._add(item, columns, scans)
        if where := node.args.get("where"):
            self.filters.append(self._of(where, columns))
        for unnest in node.args["order"].find_all(exp.Explode) if node.args.get("order") else ():
            self._of(unnest, columns)
        return {output.alias: self._of(output, columns) for output in node.expressions}

    def _add(self, item: exp.Expr, columns: dict[tuple[str, str], Origin], left: frozenset[int]) -> frozenset[int]:
        first = len(self.scans)
        added = {(item.alias, name): origin for name, origin in self._of_table(item, columns).items()}
        right, join = frozenset(range(first, len(self.scans))), item.parent
        if isinstance(join, exp.Join):
            on = (self._of(join.args["on"], columns | added),) if join.args.get("on") else ()
            self.joins.append(JoinStep(join, left, right, frozenset[Raw]().union(*(test.influences for test in on))))
            if join.side in ("RIGHT", "FULL"):
                columns |= _if_matched(columns, on)
            added = _if_matched(added, on) if join.side in ("LEFT", "FULL") else added
            self.filters += () if join.side else on
        columns |= added
        return left | right

    def _of_table(self, item: exp.Expr, columns: dict[tuple[str, str], Origin]) -> dict[str, Origin]:
        if isinstance(item, exp.Table) and item.db:
            self.scans.append(item.name)
            found = {name: Origin(exp.Column(), raw=Raw(len(self.scans) - 1, name)) for name in self.tables[item.name]}
        elif isinstance(item.this, exp.Identifier):
            body, names = self._ctes[item.name]
            found = _renamed(self.of_query(body, columns), names)
        elif isinstance(item.this, exp.Query):
            found = self.of_query(item.this, columns)
        else:
            whole = self._of(item, columns)
            self.unnested += () if item.find(exp.Values) else [whole]
            found = {name: replace(whole, among=object()) for name in item.alias_column_names}
        return _renamed(found, item.alias_column_names)

    def _of(self, node: exp.Expr, columns: dict[tuple[str, str], Origin]) -> Origin:
        node = unwrap(node)
        if isinstance(node, exp.Column):
            return Origin(node, (columns[node.table, node.name],))
        parts = tuple(self._of(part, columns) for part in node.iter_expressions())
        if not isinstance(node, exp.Explode):
            return Origin(node, parts)
        self.unnested.append(origin := Origin(node, parts, among=object()))
        return origin


def _renamed(origins: dict[str, Origin], names: list[str]) -> dict[str, Origin]:
    return dict(zip([*names, *list(origins)[len(names) :]], origins.values(), strict=True))


def _if_matched(columns: dict[tuple[str, str], Origin], on: tuple[Origin, ...]) -> dict[tuple[str, str], Origin]:
    return {name: Origin(exp.Column(), (origin,), matched_on=on) for name, origin in columns.items()}
