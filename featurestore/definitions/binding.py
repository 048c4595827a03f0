"""Make a query explicit, so that it means one thing to the prover, the planner and DuckDB.

Afterwards every column names its table, every output has a folded and unique alias, and CTE names are unique. Stars,
USING, reused aliases, named windows and GROUP BY ALL are spelled out. A key of GROUP BY, ORDER BY or DISTINCT ON that
stands for an output is that output's number.
"""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from featurestore.definitions.catalog import fold
from featurestore.definitions.names import NameBinder
from featurestore.definitions.scopes import Named, Scope, UnknownName, column, not_understood, unique_name
from featurestore.definitions.sql import (
    function_name,
    group_aggregates,
    group_keys,
    in_own_query,
    offset_of,
    other_arguments,
)
from featurestore.definitions.sugar import without_sugar

_MODIFIERS = ("order", "limit", "offset")
_CLAUSES = ("with_", "expressions", "distinct", "from_", "joins", "where", "group", "having", "qualify", "windows")


def bind_names(query: exp.Query, tables: Mapping[str, Sequence[str]], outputs: Sequence[str] = ()) -> exp.Query:
    """A bound copy. `tables` has the columns of each `schema.name`, and `outputs` DuckDB's names for the result."""
    holder = exp.Paren(this=query.copy())
    without_sugar(holder)
    _Binder(tables).query(holder.this, Scope(), outputs)
    bound: exp.Query = holder.this.pop()
    return bound


class _Binder:
    def __init__(self, tables: Mapping[str, Sequence[str]]) -> None:
        self._tables = tables
        self._cte_names: set[str] = set()
        self._names = NameBinder(self.query)

    def query(self, node: exp.Expr, outer: Scope, outputs: Sequence[str] = ()) -> list[str]:
        """Bind in place, and return the names of the outputs."""
        if not isinstance(node, exp.Select) and (isinstance(node, exp.Values) or any(map(node.args.get, _MODIFIERS))):
            node = _as_select(node)
        scope = Scope(outer)
        self._with(node, scope)
        if isinstance(node, exp.Select):
            _allow(node, *_CLAUSES, *_MODIFIERS)
            return self._select(node, scope, outputs)
        if isinstance(node, exp.Subquery):
            _allow(node, "this", "alias", "with_")
            return self.query(node.this, scope, outputs)
        if isinstance(node, exp.SetOperation):
            _allow(node, "this", "expression", "distinct", "by_name", "with_")
            left, right = self.query(node.this, scope, outputs), self.query(node.expression, scope)
            return list(dict.fromkeys(left + right)) if node.args.get("by_name") else left
        raise not_understood(node)

    def _with(self, node: exp.Expr, scope: Scope) -> None:
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            written = fold(cte.alias)
            if cte.parent.recursive and any(fold(t.name) == written and not t.db for t in cte.find_all(exp.Table)):
                raise not_understood(cte.args["alias"], "A recursive CTE")
            _allow(cte, "this", "alias", "materialized")
            name = unique_name(written, self._cte_names)
            self._cte_names.add(name)
            scope.ctes[written] = name, _set_alias(cte, name, self.query(cte.this, scope))

    def _select(self, select: exp.Select, scope: Scope, outputs: Sequence[str]) -> list[str]:
        self._from(select, scope)
        _inline_windows(select)
        names = self._outputs(select, scope, outputs)
        self._names.bind(select.args.get("where"), scope)
        self._group(select, scope, names)
        grouped = group_keys(select) if select.args.get("group") or group_aggregates(select) else None
        for clause in ("having", "qualify"):
            self._names.bind(select.args.get(clause), scope, grouped)
        distinct_on = select.args.get("distinct") and select.args["distinct"].args.get("on")
        for key in [*_order_keys(select), *(distinct_on.expressions if distinct_on else ())]:
            if not _number(key, names):
                self._names.bind(key, scope, grouped)
        for clause in ("limit", "offset"):
            self._names.bind(select.args.get(clause), Scope())
        return names

    def _from(self, select: exp.Select, scope: Scope) -> None:
        if first := select.args.get("from_"):
            self._item(first.this, scope)
        for join in select.args.get("joins") or ():
            _allow(join, "this", "on", "using", "side", "kind", "method")
            left, tables = list(scope.visible), dict(scope.tables)
            self._item(join.this, scope)
            if join.args.get("using") or join.method == "NATURAL":
                _spell_out_using(join, scope, left)
            else:
                self._names.bind(join.args.get("on"), scope)
            if join.kind in ("SEMI", "ANTI"):
                scope.visible, scope.tables = left, tables

    def _item(self, item: exp.Expr, scope: Scope) -> None:
        if isinstance(item, exp.Subquery) and isinstance(item.this, exp.Table) and not item.alias:
            self._bracketed_join(item, scope)
            return
        written = fold(item.alias or (item.name if isinstance(item, exp.Table) else "")) or "unnamed"
        columns = self._columns(item, scope)
        alias = scope.free_alias(written)
        names = _set_alias(item, alias, columns)
        scope.add(unique_name(written, set(scope.tables)), {name: column(alias, name) for name in names})

    def _columns(self, item: exp.Expr, scope: Scope) -> list[str]:
        """Bind a table of FROM, which may read those to its left, and return its own columns."""
        if isinstance(item, exp.Subquery):
            _allow(item, "this", "alias")
            return self.query(item.this, scope)
        if isinstance(item, exp.Lateral | exp.Table):
            _allow(item, "this", "db", "alias")
            if not isinstance(item.this, exp.Identifier):
                return self._columns(item.this, scope)
            if db := item.text("db"):
                return list(self._tables[f"{db}.{item.name}"])
            name, columns = scope.cte(fold(item.name))
            item.this.set("this", name)
            return columns
        _allow(item, "expressions", "alias", *["this"] * bool(function_name(item)))
        for argument in list(item.expressions):
            self._names.bind(argument, scope)
        if isinstance(item, exp.Values):
            return [f"col{index}" for index in range(len(item.expressions[0].expressions))]
        if isinstance(item, exp.Unnest | exp.Anonymous):
            return [function_name(item) or "unnest"]
        raise not_understood(item)

    def _bracketed_join(self, item: exp.Subquery, scope: Scope) -> None:
        """`(a join b on ...)` becomes a subquery, whose columns still go by their tables' names."""
        joins = item.this.args.pop("joins", None)
        select, inner = exp.Select(from_=exp.From(this=item.this), joins=joins), Scope(scope)
        self._from(select, inner)
        alias = scope.free_alias("joined")
        for table, columns in inner.tables.items():
            for name, value in columns.items():
                select.append("expressions", exp.Alias(this=value.copy(), alias=exp.to_identifier(f"{table}.{name}")))
            scope.tables[table] = {name: column(alias, f"{table}.{name}") for name in columns}
        if any(not isinstance(value, exp.Column) for _, _, value in inner.visible):
            raise not_understood(item, "A FULL JOIN with USING, in brackets,")
        owners = {id(value): table for table, columns in inner.tables.items() for value in columns.values()}
        scope.visible += [(table, name, scope.tables[owners[id(value)]][name]) for table, name, value in inner.visible]
        item.set("this", select)
        _set_alias(item, alias, [])

    def _outputs(self, select: exp.Select, scope: Scope, wanted: Sequence[str]) -> list[str]:
        outputs: Named = {}
        for item in list(select.expressions):
            for name, value in self._expand(item, scope, bool(wanted)):
                given = fold(wanted[len(outputs)]) if len(outputs) < len(wanted) else name
                label = exp.Identifier(this=unique_name(given or f"column{len(outputs)}", outputs), quoted=False)
                outputs[label.name] = exp.Alias(this=value, alias=label)
                if isinstance(item, exp.Alias):
                    scope.aliases[name] = value
                if (start := offset_of(item if item.is_star else value)) is not None:
                    label.meta["start"] = start
        select.set("expressions", list(outputs.values()))
        return list(outputs)

    def _expand(self, item: exp.Expr, scope: Scope, outermost: bool) -> list[tuple[str, exp.Expr]]:
        star = item.this if isinstance(item, exp.Column) else item
        calls = [part for part in in_own_query(item) if function_name(part) == "columns"]
        if (
            len(calls) == 1
            and (chosen := scope.chosen_by(calls[0].expressions[0], outermost))
            and (outermost or not item.alias)
        ):
            return [(name, self._names.bound(_with_column(item.unalias(), value), scope)) for name, value in chosen]
        if not isinstance(star, exp.Star):
            name = item.alias_or_name if isinstance(item, exp.Alias | exp.Column) else ""
            return [(fold(name), self._names.bound(item.unalias(), scope))]
        _allow(star, "except_", "replace", "rename")
        replaced = {fold(new.alias): self._names.bound(new.this, scope) for new in star.args.get("replace") or ()}
        return [(name, replaced.pop(name, value)) for name, value in scope.expand(star, fold(item.text("table")))]

    def _group(self, select: exp.Select, scope: Scope, names: list[str]) -> None:
        if not (group := select.args.get("group")):
            return
        if group.args.get("all"):
            keys = [
                exp.Literal.number(number)
                for number, output in enumerate(select.expressions, 1)
                if not group_aggregates(output)
                and any(c.table in scope.bound_aliases for c in output.find_all(exp.Column))
            ]
            select.set("group", exp.Group(expressions=keys) if keys else None)
            return
        _allow(group, "expressions")
        keys = [
            part for key in group.expressions for part in (key.expressions if isinstance(key, exp.Tuple) else [key])
        ]
        select.set("group", exp.Group(expressions=keys) if keys else None)
        for key in keys:
            if scope.find(fold(key.name)) or not _number(key, names):
                self._names.bind(key, scope)


def _with_column(item: exp.Expr, value: exp.Expr) -> exp.Expr:
    return item.transform(lambda part: value.copy() if function_name(part) == "columns" else part)


def _allow(node: exp.Expr, *expected: str) -> None:
    for name in other_arguments(node, *expected):
        raise not_understood(node, name.rstrip("_s").replace("_", " ").upper())


def _as_select(node: exp.Expr) -> exp.Select:
    """`select * from (node)`, with the node's ORDER BY and LIMIT."""
    select = exp.Select(expressions=[exp.Star()], **{name: node.args.pop(name, None) for name in _MODIFIERS})
    node.replace(select)
    select.set("from_", exp.From(this=node if isinstance(node, exp.Values) else exp.Subquery(this=node)))
    return select


def _set_alias(node: exp.Expr, name: str, columns: list[str]) -> list[str]:
    """Give a table its alias, and return its columns under the names that `alias(a, b)` gives them."""
    written = node.args.get("alias")
    renamed = [fold(identifier.name) for identifier in written.columns] if written else []
    names: Named = {}
    for wanted in [*renamed, *columns[len(renamed) :]]:
        names[unique_name(wanted, names)] = node
    listed = renamed or not isinstance(node.this, exp.Query | exp.Identifier)
    alias = exp.TableAlias(this=exp.to_identifier(name), columns=[*map(exp.to_identifier, names)] if listed else None)
    if written and written.this:
        alias.this.meta.update(written.this.meta)
    node.set("alias", alias)
    return list(names)


def _number(key: exp.Expr, outputs: list[str]) -> bool:
    """Put the output's number in place of a key that is an output's bare name."""
    if isinstance(key, exp.Column) and not key.table and fold(key.name) in outputs:
        key.replace(exp.Literal.number(outputs.index(fold(key.name)) + 1))
        return True
    return False


def _order_keys(select: exp.Select) -> list[exp.Expr]:
    order = select.args.get("order")
    if order and isinstance(order.expressions[0].this, exp.Var):  # ORDER BY ALL
        direction = order.expressions[0].args
        numbers = range(1, len(select.expressions) + 1)
        order.set("expressions", [exp.Ordered(**{**direction, "this": exp.Literal.number(n)}) for n in numbers])
    return [ordered.this for ordered in order.expressions] if order else []


def _inline_windows(select: exp.Select) -> None:
    named = {fold(window.name): window for window in select.args.pop("windows", None) or ()}
    for window in [node for node in in_own_query(select) if isinstance(node, exp.Window)] if named else ():
        base = window
        while base.alias:
            base = named[fold(base.alias)]
            for part in ("partition_by", "order", "spec"):
                if (inherited := base.args.get(part)) and not window.args.get(part):
                    window.set(part, [key.copy() for key in inherited] if part == "partition_by" else inherited.copy())
        window.set("alias", None)


def _spell_out_using(join: exp.Join, scope: Scope, left: list[tuple[str, str, exp.Expr]]) -> None:
    right = {name: value for _, name, value in scope.visible[len(left) :]}
    names = [fold(name.name) for name in join.args.get("using") or ()] or [n for _, n, _ in left if n in right]
    conditions: list[exp.Expr] = []
    merged = list(left)
    for name in names:
        place = next((place for place, entry in enumerate(left) if entry[1] == name), None)
        if place is None or name not in right:
            raise UnknownName(join.this, name, [*right] if name not in right else [entry[1] for entry in left])
        table, _, value = left[place]
        compare = exp.GTE if join.method == "ASOF" and name == names[-1] else exp.EQ
        conditions.append(compare(this=value.copy(), expression=right[name].copy()))
        either = exp.Anonymous(this="coalesce", expressions=[value.copy(), right[name].copy()])
        merged[place] = table, name, {"RIGHT": right[name], "FULL": either}.get(join.side, value)
    scope.visible = merged + [entry for entry in scope.visible[len(left) :] if entry[1] not in names]
    join.set("using", None)
    join.set("method", "ASOF" if join.method == "ASOF" else None)
    join.set("on", exp.and_(*conditions, copy=False) if conditions else exp.true())
