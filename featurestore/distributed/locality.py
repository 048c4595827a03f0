"""Decide whether a query gives the same rows when tasks run it on their own shares of its tables.

A table is either whole in every task, or dealt: each row is in one task, chosen by the hash of a key or anyhow. What is
not known to be safe is refused.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from featurestore.definitions.sql import (
    as_written,
    conjuncts,
    function_name,
    group_aggregates,
    group_keys,
    in_own_query,
    select_item,
    unwrap,
)

Name = tuple[str, str]
"""A table's alias, which is empty for a query's outputs, and a column."""


class NeedsAllRows(Exception):
    """The message says which part of the query does."""


@dataclass(frozen=True)
class Keys:
    """Columns whose value, in every row that a task sees, hashes to that task. In `or_null` it may instead be NULL."""

    exact: frozenset[Name] = frozenset()
    or_null: frozenset[Name] = frozenset()

    @classmethod
    def of(cls, exact: Iterable[str], or_null: Iterable[str] = ()) -> Keys:
        sure = frozenset(("", name) for name in exact)
        return cls(sure, sure | {("", name) for name in or_null})

    def __or__(self, other: Keys) -> Keys:
        return Keys(self.exact | other.exact, self.or_null | other.or_null)

    def __and__(self, other: Keys) -> Keys:
        return Keys(self.exact & other.exact, self.or_null & other.or_null)

    def nullable(self) -> Keys:
        return Keys(or_null=self.or_null)

    def renamed(self, alias: str, names: Mapping[str, str]) -> Keys:
        return Keys(*(frozenset((alias, names[name]) for _, name in own) for own in (self.exact, self.or_null)))

    def has(self, node: exp.Expr, exactly: bool) -> bool:
        node = unwrap(node)
        if function_name(node) == "coalesce" or isinstance(node, exp.Coalesce):
            return not exactly and all(self.has(part, False) for part in node.iter_expressions())
        return isinstance(node, exp.Column) and (node.table, node.name) in (self.exact if exactly else self.or_null)

    def meets(self, other: Keys, conditions: Iterable[exp.Expr]) -> bool:
        """Whether rows that pass the conditions are in one task."""
        return any(
            self.has(one, exactly := isinstance(test, exp.NullSafeEQ)) and other.has(another, exactly)
            for test in conditions
            if isinstance(test, exp.EQ | exp.NullSafeEQ)
            for one, another in itertools.permutations((test.this, test.expression))
        )


@dataclass(frozen=True)
class Share:
    """What a task has of a relation."""

    columns: Sequence[str] = ()
    dealt: bool = False
    keys: Keys = Keys()
    pins: Keys = Keys()
    """Keys of an enclosing query's row. A table that is matched to one is as good as whole."""

    def named(self, alias: str, names: Sequence[str]) -> Share:
        names = names or self.columns
        return Share(names, self.dealt, self.keys.renamed(alias, dict(zip(self.columns, names, strict=False))))


def share_of(query: exp.Query, tables: Mapping[str, Share]) -> Share:
    """Of a bound query, from the share of each `schema.name`. Raises NeedsAllRows."""
    return _Shares(query, tables).query(query, Keys())


class _Shares:
    def __init__(self, query: exp.Query, tables: Mapping[str, Share]) -> None:
        self._tables = dict(tables)
        self._ctes = {cte.alias: cte for cte in query.find_all(exp.CTE)}

    def query(self, node: exp.Expr, pins: Keys) -> Share:
        if isinstance(node, exp.Subquery):
            return self.query(node.this, pins)
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, self.query(node.this, pins), self.query(node.expression, pins))
        assert isinstance(node, exp.Select)
        first = node.args.get("from_")
        rows = Share(pins=pins)
        for join in [*filter(None, [first]), *(node.args.get("joins") or ())]:
            rows = self._joined(rows, join, node)
        self._subqueries(node, rows)
        if rows.dealt:
            _require_local(node, rows.keys)
        exact, or_null = ([o.alias for o in node.expressions if rows.keys.has(o, exactly)] for exactly in (True, False))
        return Share([output.alias for output in node.expressions], rows.dealt, Keys.of(exact, or_null))

    @staticmethod
    def _set_operation(node: exp.SetOperation, left: Share, right: Share) -> Share:
        if node.args.get("by_name"):
            left = replace(left, columns=list(dict.fromkeys((*left.columns, *right.columns))))
        else:
            right = right.named("", left.columns)
        keys, keeps_all = left.keys & right.keys, isinstance(node, exp.Union) and not node.args.get("distinct")
        if left.dealt != right.dealt or (left.dealt and not keeps_all and not keys.exact):
            raise NeedsAllRows(f"the sides of its {node.key.upper()} have no key in common")
        return replace(left, keys=keys)

    def _table(self, item: exp.Expr, pins: Keys) -> Share:
        if isinstance(item, exp.Table) and isinstance(item.this, exp.Identifier):
            name = f"{item.db}.{item.name}"
            if name not in self._tables:
                cte = self._ctes[item.name]
                self._tables[name] = self.query(cte.this, Keys()).named("", cte.alias_column_names)
            return self._tables[name]
        if isinstance(item, exp.Subquery) or isinstance(item.this, exp.Subquery):
            return self.query(item.this, pins)
        for inner in _queries_in(item):
            self._require_whole(inner, pins)
        return Share()

    def _joined(self, left: Share, join: exp.Expr, select: exp.Select) -> Share:
        item = join.this
        right = self._table(item, left.keys | left.pins).named(item.alias, item.alias_column_names)
        side, kind, method = (join.text(part).upper() for part in ("side", "kind", "method"))
        conditions = conjuncts(join.args.get("on")) + ([] if method or side in ("RIGHT", "FULL") else _filters(select))
        added = (
            Keys() if kind in ("SEMI", "ANTI") else right.keys.nullable() if side in ("LEFT", "FULL") else right.keys
        )
        keeps_right = side in ("RIGHT", "FULL")
        if method in ("", "ASOF") or not (left.dealt or right.dealt):
            if not right.dealt and not (left.dealt and keeps_right):
                return left
            if right.keys.meets(left.keys, conditions):
                return replace(left, keys=(left.keys.nullable() if keeps_right else left.keys) | added)
            if right.keys.meets(left.pins, conditions) and not keeps_right:
                return replace(left, pins=left.pins | added.nullable())
            if not left.dealt and side in ("", "RIGHT") and kind not in ("SEMI", "ANTI") and not method:
                return replace(left, dealt=True, keys=added)
        raise NeedsAllRows(f"`{item.alias}` is not joined on the key")

    def _subqueries(self, select: exp.Select, rows: Share) -> None:
        known = rows.keys | rows.pins
        clauses = [part for part in select.iter_expressions() if not isinstance(part, exp.With | exp.From | exp.Join)]
        clauses += [join.args["on"] for join in select.args.get("joins") or () if join.args.get("on")]
        filters = conjuncts(select.args.get("where"))
        for inner in (inner for clause in clauses for inner in _queries_in(clause)):
            test = inner.parent
            is_filter = isinstance(test, exp.In) and inner.arg_key == "query" and any(test is own for own in filters)
            if not (is_filter and test and known.has(test.this, False) and self.query(inner, known).keys.or_null):
                self._require_whole(inner, known)

    def _require_whole(self, subquery: exp.Expr, pins: Keys) -> None:
        if self.query(subquery, pins).dealt:
            raise NeedsAllRows(f"`{as_written(subquery)}` is not matched on the key")


def _require_local(select: exp.Select, keys: Keys) -> None:
    """That whatever looks at several rows stays within one key."""

    def require(what: str, by: Iterable[exp.Expr]) -> None:
        if not any(keys.has(value, exactly=True) for value in by):
            raise NeedsAllRows(f"{what} takes in rows of different keys")

    aggregates = [*group_aggregates(select), *_aggregates_from_within(select)]
    if aggregates or select.args.get("group") or select.args.get("having"):
        require(f"`{as_written(aggregates[0])}`" if aggregates else "its GROUP BY", group_keys(select))
    for window in (node for node in in_own_query(select) if isinstance(node, exp.Window)):
        require(f"`{as_written(window)}`", window.args.get("partition_by") or ())
    if distinct := select.args.get("distinct"):
        on = distinct.args.get("on")
        require("its DISTINCT", [select_item(select, key) for key in on.expressions] if on else select.expressions)
    if select.args.get("limit") or select.args.get("offset"):
        require("its LIMIT", ())


def _aggregates_from_within(select: exp.Select) -> list[exp.Expr]:
    """A subquery's aggregate of only an outer query's columns folds that outer query."""
    own = {clause.this.alias for clause in select.iter_expressions() if isinstance(clause, exp.From | exp.Join)}
    return [
        call
        for output in select.expressions
        for inner in _queries_in(output)
        for call in inner.find_all(exp.AggFunc)
        if (tables := {read.table for read in call.find_all(exp.Column)}) and tables <= own
    ]


def _filters(select: exp.Select) -> list[exp.Expr]:
    """Those parts of WHERE that the row of NULLs of an outer join cannot pass in place of a real one."""
    has_outer_join = any(join.side for join in select.args.get("joins") or ())
    return [test for test in conjuncts(select.args.get("where")) if not has_outer_join or _equates_columns(test)]


def _equates_columns(test: exp.Expr) -> bool:
    return isinstance(test, exp.EQ) and all(isinstance(unwrap(side), exp.Column) for side in test.iter_expressions())


def _queries_in(node: exp.Expr) -> list[exp.Expr]:
    return [part for part in node.walk(prune=lambda part: isinstance(part, exp.Query)) if isinstance(part, exp.Query)]
