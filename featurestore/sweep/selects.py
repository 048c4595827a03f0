"""Rewrite one SELECT that starts from the spine, join by join, for as long as its joins can be swept."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlglot import exp

from featurestore.definitions.calls import whole_call
from featurestore.definitions.definition import STORE
from featurestore.definitions.scopes import column
from featurestore.definitions.sql import (
    conjuncts,
    function_name,
    group_aggregates,
    group_keys,
    in_own_query,
    other_arguments,
    select_item,
    to_sql,
    unwrap,
)
from featurestore.sweep.aggregates import swept_aggregate
from featurestore.sweep.folds import SPINE, CannotSweep, Pairing
from featurestore.sweep.histories import Tables
from featurestore.sweep.joins import Order, RangeJoin, order_of
from featurestore.sweep.plans import SWEPT, Leftover, Plan
from featurestore.sweep.sides import Bindings, outer_reads, substitute, tables_read

_ONE_JOIN = "Aggregate each table against the spine in a CTE of its own, and join the CTEs on the spine's columns."
_REJECT_NULL = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In, exp.Like, exp.ILike)


class SelectRewriter:
    def __init__(self, select: exp.Select, plan: Plan, tables: Tables) -> None:
        self._select, self._plan, self._tables = select, plan, tables
        self._joins: list[exp.Join] = list(select.args.get("joins") or ())
        self._spine: Bindings = {}
        self._added: Bindings = {}
        """Columns of the joins that are done away with, each of which gave a spine row at most one row."""
        self._required: list[str] = []
        self._pairing: Pairing | None = None
        if first := select.args.get("from_"):
            self._start_from_the_spine(first.this)

    def _start_from_the_spine(self, first: exp.Expr) -> None:
        second = self._joins[0] if self._joins else None
        can_swap = second and not second.method and second.side in ("", "RIGHT") and second.kind not in ("SEMI", "ANTI")
        if second and can_swap and self._tables.as_spine(second.this) and self._tables.is_history(first):
            self._joins[0] = exp.Join(this=first, on=second.args.get("on"), side="LEFT" if second.side else None)
            first = second.this
            self._select.set("from_", exp.From(this=first))
            self._select.set("joins", list(self._joins))
        self._spine = {(first.alias, name): value for name, value in (self._tables.as_spine(first) or {}).items()}

    def rewrite(self) -> None:
        select = self._select
        if not self._spine or any(join.side in ("RIGHT", "FULL") for join in self._joins):
            return
        written = select.copy()
        while self._joins and self._attach(self._joins[0]):
            self._joins.pop(0)
            select.set("joins", list(self._joins))
        if self._joins and self._tables.is_history(self._joins[0].this):
            with self._or_leave():
                self._sweep_joins(written)
        if not select.args.get("group") and not group_aggregates(select):
            self._sweep_subqueries()
        select.set("from_", None)
        substitute(select, self._spine | self._added)
        alias = exp.TableAlias(this=exp.to_identifier(SPINE))
        select.set(
            "from_", exp.From(this=exp.Table(this=exp.to_identifier(SWEPT), db=exp.to_identifier(STORE), alias=alias))
        )
        for condition in self._required:
            select.where(exp.Var(this=condition), copy=False)

    @contextmanager
    def _or_leave(self, quietly: bool = False) -> Iterator[None]:
        """What cannot be swept stays as it was written. Nothing inside may change the query before it can fail."""
        folds = dict(self._plan.folds)
        try:
            yield
        except CannotSweep as why:
            self._plan.folds = folds
            self._plan.leftovers += (
                [] if quietly or not why.reason else [Leftover(why.reason, why.change, self._pairing)]
            )

    def _range_join(self, first: exp.Expr, joins: list[exp.Join], conditions: list[exp.Expr]) -> RangeJoin:
        self._pairing = None
        join = self._tables.range_join(first, joins, conditions, self._spine, self._plan)
        self._pairing = join.pairing
        join.require_bounds()
        return join

    def _attach(self, join: exp.Join) -> bool:
        """Do away with a join that gives each spine row at most one row."""
        item, on = join.this, conjuncts(join.args.get("on"))
        if self._tables.feature(item):
            return self._attach_feature(join)
        is_history = self._tables.is_history(item)
        by_key = is_history and not join.method and self._tables.is_lookup(item, on)
        with self._or_leave(quietly=by_key or join.method == "ASOF"):
            if is_history and join.kind in ("SEMI", "ANTI") and not join.method:
                self._required.append("not " * (join.kind == "ANTI") + self._range_join(item, [], on).has_match())
            elif join.kind in ("SEMI", "ANTI"):
                return False
            elif by_key or (is_history and join.method == "ASOF"):
                lookup = self._range_join(item, [], on)
                self._attach_first(lookup, [] if by_key else lookup.nearest(), {item.alias}, join.side == "LEFT")
                self._plan.linear.add(lookup.pairing)
            elif isinstance(item.this, exp.Query) and all(part == exp.true() for part in on) and not join.method:
                return self._attach_lateral(join)
            else:
                return False
            return True
        return False

    def _attach_feature(self, join: exp.Join) -> bool:
        table, alias = self._tables.feature(join.this), join.this.alias
        equated = {}
        for part in conjuncts(join.args.get("on")):
            sides = (
                [unwrap(side) for side in (part.this, part.expression)]
                if isinstance(part, exp.EQ | exp.NullSafeEQ)
                else []
            )
            own, other = sorted(sides, key=lambda side: side.text("table") != alias) or (part, part)
            if own.text("table") != alias or self._spine.get((other.text("table"), other.name)) != column(
                SPINE, own.name
            ):
                return False
            equated[own.name] = f"{to_sql(column(SPINE, own.name))} is not null" if isinstance(part, exp.EQ) else "true"
        if not table or set(equated) != set(table.spine) or join.method or join.kind in ("SEMI", "ANTI"):
            return False
        prefix, matched = self._plan.prefix_for(table), " and ".join(equated.values())
        for name in table.schema.names:
            value = to_sql(column(SPINE, name if name in table.spine else prefix + name))
            self._added[alias, name] = exp.Var(this=f"(case when {matched} then {value} end)")
        self._required += [] if join.side else [matched]
        return True

    def _attach_first(self, join: RangeJoin, order: Order, aliases: set[str], keeps_unmatched: bool) -> None:
        reads = {(read.table, read.name) for read in outer_reads(self._select) if read.table in aliases}
        picked = {read: join.first(to_sql(join.sides.restate(column(*read))), order) for read in sorted(reads)}
        self._required += [] if keeps_unmatched else [join.has_match()]
        self._added |= {read: exp.Var(this=sql) for read, sql in picked.items()}

    def _attach_lateral(self, join: exp.Join) -> bool:
        item = join.this
        if not (answer := self._correlated(item.this.unnest())):
            return False
        values, exists = answer
        names = [*item.alias_column_names, *list(values)[len(item.alias_column_names) :]]
        self._added |= {(item.alias, name): exp.Var(this=sql) for name, sql in zip(names, values.values(), strict=True)}
        self._required += [exists] if exists and not join.side else []
        return True

    def _sweep_subqueries(self) -> None:
        clauses = [*self._select.expressions, *filter(None, [self._select.args.get("where")])]
        for node in [node for clause in clauses for node in in_own_query(clause) if isinstance(node, exp.Query)]:
            query, parent = node.unnest(), node.parent
            with self._or_leave():
                is_value = (
                    isinstance(node, exp.Subquery)
                    and not isinstance(parent, exp.Any | exp.All)
                    and node.arg_key != "query"
                )
                if is_value and (answer := self._correlated(query)):
                    node.replace(exp.Var(this=next(iter(answer[0].values()))))
                is_test = isinstance(parent, exp.Exists) and not group_aggregates(query)
                if parent and is_test and (join := self._join_of(query, "distinct")):
                    parent.replace(exp.Var(this=join.has_match()))

    def _join_of(self, query: exp.Expr, *clauses: str) -> RangeJoin | None:
        """The join that a subquery makes with the spine row."""
        if not isinstance(query, exp.Select) or other_arguments(
            query, "expressions", "from_", "joins", "where", *clauses
        ):
            return None
        if not query.args.get("from_") or not self._tables.is_history(first := query.args["from_"].this):
            return None
        joins, conditions, rest = self._tables.extend(first, query.args.get("joins") or [])
        if rest or not tables_read(query) or query.find(exp.Explode):
            return None
        return self._range_join(first, joins, [*conditions, *conjuncts(query.args.get("where"))])

    def _correlated(self, query: exp.Expr) -> tuple[dict[str, str], str | None] | None:
        """The outputs of a subquery that aggregates or keeps one row, and the condition for there being a row."""
        keeps_one = query.args.get("limit") and query.args["limit"].expression == exp.Literal.number(1)
        aggregates = group_aggregates(query)
        if bool(keeps_one) == bool(aggregates) or any(
            output.find(exp.Window, exp.Query) for output in query.expressions
        ):
            return None
        if not (join := self._join_of(query, "order", "limit")) or (aggregates and query.args.get("limit")):
            return None
        outputs = {output.alias: exp.Paren(this=join.sides.restate(output.this)) for output in query.expressions}
        if keeps_one:
            order = join.restated(order_of(query))
            return {
                name: join.first(join.of_history(value), order) for name, value in outputs.items()
            }, join.has_match()
        for call in [whole_call(function) for value in outputs.values() for function in group_aggregates(value)]:
            call.replace(exp.Var(this=swept_aggregate(call, join, keeps_unmatched=False)))
        return {name: to_sql(value) for name, value in outputs.items()}, None

    def _sweep_joins(self, written: exp.Select) -> None:
        """Sweep the joins that are left, which give a spine row many rows, with the clause that makes them one."""
        select, (first, *later) = self._select, self._joins
        joins, conditions, rest = self._tables.extend(first.this, later)
        aliases = {join.this.alias for join in (first, *joins)}
        where = conjuncts(select.args.get("where"))
        filters = [part for part in where if tables_read(part) & aliases]
        keeps_unmatched = first.side == "LEFT" and all(join.side for join in joins)
        keeps_unmatched &= not any(_rejects_null(part, aliases) for part in filters)
        if (
            first.method
            or first.kind in ("SEMI", "ANTI")
            or self._tables.is_lookup(first.this, conjuncts(first.args.get("on")))
        ):
            return
        join = self._range_join(first.this, joins, [*conjuncts(first.args.get("on")), *conditions, *filters])
        if keeps_unmatched and filters:
            raise CannotSweep("WHERE tests a table that is LEFT joined", "Move the test into ON.")
        if rest:
            raise CannotSweep(f"`{rest[0].this.alias}` is joined after a range join", _ONE_JOIN)
        if select.args.get("group"):
            self._sweep_groups(join, aliases, keeps_unmatched, written)
        else:
            self._sweep_first_row(join, aliases, keeps_unmatched)
        kept = [part for part in where if not any(part is test for test in filters)]
        having = conjuncts(select.args.pop("having", None))
        select.set("where", exp.Where(this=exp.and_(*kept, *having, copy=False)) if kept or having else None)
        select.set("joins", [extra for extra in select.args["joins"] if extra.meta.get("rest")])

    def _covers_the_spine(self, keys: list[exp.Expr], aliases: set[str], twins: Bindings | None = None) -> bool:
        """Whether there is one group for each spine row."""
        known = self._spine | (twins or {})
        values = [known.get((key.text("table"), key.name)) for key in map(unwrap, keys)]
        by_history = any(tables_read(key) & aliases for key, value in zip(keys, values, strict=True) if not value)
        return not by_history and all(column(SPINE, name) in values for name in self._tables.key)

    def _sweep_groups(self, join: RangeJoin, aliases: set[str], keeps_unmatched: bool, written: exp.Select) -> None:
        select = self._select
        own_keys = (key for key in group_keys(select) if isinstance(key, exp.Column) and key.table in aliases)
        twins = {} if keeps_unmatched else join.twins(own_keys)
        if not self._covers_the_spine(group_keys(select), aliases, twins):
            change = "Group by the spine's columns, and split by other columns with FILTER."
            raise CannotSweep("it does not group by the spine's columns alone", change)
        calls = [whole_call(function) for function in group_aggregates(select)]
        swept: dict[exp.Expr, str] = {}
        for call in dict.fromkeys(calls):
            with self._or_leave():
                if call.find(exp.Query):
                    raise CannotSweep("an aggregate has a subquery", "Compute it in a CTE before the join.")
                swept[call] = swept_aggregate(join.sides.restate(call), join, keeps_unmatched)
        if left := [call for call in dict.fromkeys(calls) if call not in swept]:
            if not swept or twins:
                raise CannotSweep("")
            select.append("joins", self._the_rest(written, left))
            swept |= {call: f'"__rest"."{place}"' for place, call in enumerate(left)}
        self._required += [] if keeps_unmatched else [join.has_match()]
        for call, sql in [(call, swept[call]) for call in calls]:
            call.replace(exp.Var(this=sql))
        select.set("group", None)
        self._added |= twins

    def _the_rest(self, written: exp.Select, calls: list[exp.Expr]) -> exp.Join:
        """A join to the query as it was written, with only these of its aggregates."""
        by_value = {value: column(*read) for read, value in self._spine.items()}
        keys = {name: by_value[column(SPINE, name)] for name in self._tables.key}
        outputs = [value.as_(str(name)) for name, value in (*keys.items(), *enumerate(calls))]
        clauses = {name: written.args.get(name) for name in ("from_", "joins", "where")}
        rest = exp.Select(expressions=outputs, group=exp.Group(expressions=list(keys.values())), **clauses)
        rest.meta["as written"] = True
        on = [exp.NullSafeEQ(this=column("__rest", name), expression=column(SPINE, name)) for name in keys]
        join = exp.Join(this=rest.subquery("__rest", copy=False), on=exp.and_(*on), side="LEFT")
        join.meta["rest"] = True
        return join

    def _sweep_first_row(self, join: RangeJoin, aliases: set[str], keeps_unmatched: bool) -> None:
        select = self._select
        windows = [node for node in in_own_query(select) if isinstance(node, exp.Window)]
        distinct, tests = select.args.get("distinct"), conjuncts(select.args.get("qualify"))
        first = next((test for test in tests if _is_first_row(test)), None)
        if first and all(window == unwrap(first.this) for window in windows):
            keys, order = windows[0].args.get("partition_by") or [], order_of(windows[0])
        elif distinct and distinct.args.get("on") and not windows:
            keys = [select_item(select, key) for key in distinct.args["on"].expressions]
            order = [key for key in order_of(select) if key[0] not in keys]
        else:
            keys, order = [], []
        unnests = any(isinstance(node, exp.Explode) for node in in_own_query(select))
        if unnests or group_aggregates(select) or not self._covers_the_spine(keys, aliases):
            change = "Aggregate them in the same SELECT, or keep one with `qualify row_number() over (...) = 1`."
            raise CannotSweep("the joined rows are used one by one", change)
        self._attach_first(join, join.restated(order), aliases, keeps_unmatched)
        for window in windows:
            window.replace(exp.Var(this="1::BIGINT"))
        select.set("having", select.args.pop("qualify", None))
        if not first:
            select.set("distinct", None)


def _is_first_row(test: exp.Expr) -> bool:
    window = (
        unwrap(test.this) if isinstance(test, exp.EQ | exp.LTE) and test.expression == exp.Literal.number(1) else None
    )
    return isinstance(window, exp.Window) and function_name(window.this) == "row_number" and not window.this.expressions


def _rejects_null(test: exp.Expr, aliases: set[str]) -> bool:
    if isinstance(test, exp.Not) and isinstance(test.this, exp.Is) and isinstance(test.this.expression, exp.Null):
        operands = [test.this.this]
    else:
        operands = [test.this, test.expression] if isinstance(test, _REJECT_NULL) and not test.find(exp.Query) else []
    return any(isinstance(operand, exp.Column) and operand.table in aliases for operand in operands)
