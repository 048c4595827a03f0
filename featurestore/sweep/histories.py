"""Tell the tables of a query apart: those that are the spine under another name, and those that do not involve it."""

import itertools
from collections.abc import Mapping, Sequence

from sqlglot import exp

from featurestore.definitions.catalog import FeatureTable, Schema, SourceTable, Table
from featurestore.definitions.definition import REFS, STORE
from featurestore.definitions.scopes import column
from featurestore.definitions.sql import conjuncts, other_arguments, to_sql, unwrap
from featurestore.storage.database import Database
from featurestore.sweep.folds import HISTORY, SPINE, CannotSweep
from featurestore.sweep.joins import RangeJoin
from featurestore.sweep.plans import Plan
from featurestore.sweep.sides import Bindings, Sides, columns_as, outer_reads, substitute, tables_read


class Tables:
    """The database must have an empty view for each source, as it has once the definition is compiled."""

    def __init__(
        self, query: exp.Query, spine: Schema, key: Sequence[str], refs: Mapping[str, Table], database: Database
    ) -> None:
        self._spine, self.key, self._refs, self._database = spine, key, refs, database
        self._ctes = {cte.alias: cte.copy() for cte in query.find_all(exp.CTE, bfs=False)}

    def body(self, item: exp.Expr) -> exp.Select | None:
        """The SELECT that a CTE or a subquery stands for, if its columns keep their names."""
        holder = self._ctes.get(item.name, item) if isinstance(item, exp.Table) and not item.db else item
        renamed = item.alias_column_names or holder.alias_column_names
        return holder.this if isinstance(holder.this, exp.Select) and not renamed else None

    def as_spine(self, item: exp.Expr) -> dict[str, exp.Expr] | None:
        """The columns of a table that has just one row for each spine row, in terms of the spine's."""
        if isinstance(item, exp.Table) and item.db == STORE and not item.alias_column_names:
            return {name: column(SPINE, name) for name in self._spine.names}
        select = self.body(item)
        if not select or other_arguments(select, "expressions", "from_", "distinct") or not select.args.get("from_"):
            return None
        inner, distinct = select.args["from_"].this, select.args.get("distinct")
        if any(output.find(exp.AggFunc, exp.Window, exp.Query, exp.Explode) for output in select.expressions):
            return None
        if not (columns := self.as_spine(inner)) or (distinct and distinct.args.get("on")):
            return None
        select = select.copy()
        substitute(select, {(inner.alias, name): value for name, value in columns.items()})
        outputs = {output.alias: bracketed(output.this) for output in select.expressions}
        return outputs if all(column(SPINE, name) in outputs.values() for name in self.key) else None

    def feature(self, item: exp.Expr) -> FeatureTable | None:
        table = self._ref(item)
        return table if isinstance(table, FeatureTable) else None

    def _ref(self, item: exp.Expr) -> Table | None:
        return self._refs[item.name] if item.text("db") == REFS and not item.alias_column_names else None

    def reads_spine(self, item: exp.Expr) -> bool:
        scans = [table for part in (item, *self._ctes_of(item)) for table in part.find_all(exp.Table) if table.db]
        return any(table.db == STORE or isinstance(self._refs[table.name], FeatureTable) for table in scans)

    def is_history(self, item: exp.Expr) -> bool:
        """Whether a table is the same whatever the spine holds."""
        return not self.reads_spine(item) and not any(tables_read(part) for part in (item, *self._ctes_of(item)))

    def is_lookup(self, item: exp.Expr, conditions: Sequence[exp.Expr]) -> bool:
        """Whether the conditions give a value to every column of a source's key."""
        table = self._ref(item)
        equated = {
            own.name
            for part in conditions
            for own, other in (itertools.permutations((part.this, part.expression)) if isinstance(part, exp.EQ) else ())
            if isinstance(own, exp.Column) and own.table == item.alias
            if item.alias not in tables_read(other)
        }
        return isinstance(table, SourceTable) and bool(table.row_key) and set(table.row_key) <= equated

    def extend(
        self, first: exp.Expr, joins: Sequence[exp.Join]
    ) -> tuple[list[exp.Join], list[exp.Expr], list[exp.Join]]:
        """The joins that belong to a history, their conditions on the spine, and the joins after them."""
        aliases, taken, lifted = {first.alias}, list[exp.Join](), list[exp.Expr]()
        for join in joins:
            parts, visible = conjuncts(join.args.get("on")), {*aliases, join.this.alias}
            own = [part for part in parts if tables_read(part) <= visible]
            # An equality on an earlier table finds nothing for a row of NULLs, so the joins can be regrouped.
            equates = any(
                isinstance(part, exp.EQ) and {s.text("table") for s in (part.left, part.right)} & aliases
                for part in own
            )
            plain = join.side in ("", "LEFT") and join.kind in ("", "INNER", "OUTER")
            if not (plain and equates and self.is_history(join.this)) or (own != parts and (join.side or join.method)):
                break
            taken.append(join.copy())
            taken[-1].set("on", exp.and_(*own))
            lifted += [part for part in parts if part not in own]
            aliases = visible
        return taken, lifted, list(joins[len(taken) :])

    def range_join(
        self, first: exp.Expr, joins: Sequence[exp.Join], conditions: Sequence[exp.Expr], spine: Bindings, plan: Plan
    ) -> RangeJoin:
        if any(condition.find(exp.Query) for condition in conditions):
            raise CannotSweep("a condition has a subquery", "Filter the table in a CTE before the join.")
        history, schema, bindings = self._history(first, joins)
        sides = Sides(self._database, self._spine, schema, spine | bindings)
        return RangeJoin(history, sides, [sides.restate(condition) for condition in conditions], plan)

    def _history(self, first: exp.Expr, joins: Sequence[exp.Join]) -> tuple[exp.Select, Schema, Bindings]:
        """The tables as one query, in which they go by their places so that equal histories are equal SQL."""
        select = exp.Select(from_=exp.From(this=first.copy()), joins=[join.copy() for join in joins])
        items = [select.args["from_"].this, *(join.this for join in select.args["joins"])]
        places = {item.alias: str(place) for place, item in enumerate(items)}
        bindings: Bindings = {}
        for read in [read for join in select.args["joins"] for read in outer_reads(join)]:
            read.set("table", exp.to_identifier(f"{HISTORY}{places[read.table]}"))
        for item, (alias, place) in zip(items, places.items(), strict=True):
            item.args["alias"].set("this", exp.to_identifier(f"{HISTORY}{place}"))
            names = self._column_names(item)
            bindings |= columns_as(HISTORY, f"{place}.", alias, names)
            for name in names:
                select.append("expressions", column(item.alias, name).as_(f"{place}.{name}", copy=False))
        if ctes := self._ctes_of(select):
            select.set("with_", exp.With(expressions=[cte.copy() for cte in ctes]))
        return select, self._database.describe(to_sql(select)), bindings

    def _column_names(self, item: exp.Expr) -> list[str]:
        if table := self._ref(item):
            return table.schema.names
        select = exp.Select(expressions=[exp.Star()], from_=exp.From(this=item.copy()))
        select.set(
            "with_", exp.With(expressions=[cte.copy() for cte in ctes]) if (ctes := self._ctes_of(item)) else None
        )
        return self._database.describe(to_sql(select)).names

    def _ctes_of(self, node: exp.Expr) -> list[exp.CTE]:
        """Those that the node reads and does not itself define, each after those that it reads."""
        found: dict[str, exp.CTE] = {}

        def visit(reader: exp.Expr) -> None:
            own = {cte.alias for cte in reader.find_all(exp.CTE)}
            for table in reader.find_all(exp.Table):
                if not table.db and table.name in self._ctes and table.name not in own and table.name not in found:
                    visit(self._ctes[table.name])
                    found[table.name] = self._ctes[table.name]

        visit(node)
        return list(found.values())


def bracketed(node: exp.Expr) -> exp.Expr:
    """The expression, fit to stand wherever a column did."""
    node = unwrap(node)
    if node.is_int:  # As a key, a bare number would be a place in the select list.
        return exp.Anonymous(this="coalesce", expressions=[node])
    return node if isinstance(node, exp.Column) else exp.Paren(this=node)
