"""Interpret a bound query, clause by clause in the order that SQL gives them."""

from dataclasses import replace

from sqlglot import exp

from featurestore.definitions.definition import STORE
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import group_aggregates, group_keys, in_own_query, select_item, unwrap
from featurestore.prover.aggregates import aggregate, grouped
from featurestore.prover.bags import Bag
from featurestore.prover.comparisons import of_one_type
from featurestore.prover.frames import Frame, Peers
from featurestore.prover.joins import join
from featurestore.prover.lemmas import with_a_clock, with_agreed_fields
from featurestore.prover.proof import Proof, Read
from featurestore.prover.relations import Field, Relation, settle, summarised
from featurestore.prover.scalars import condition, evaluate
from featurestore.prover.scans import Scans
from featurestore.prover.series import Series, one_of
from featurestore.prover.subqueries import subquery
from featurestore.prover.terms import NULL, TRUE, all_of, any_of, either, free_flag, negate, variable, watermark
from featurestore.prover.values import choice, same
from featurestore.prover.windows import among_the_first, sort_key, window
from featurestore.prover.worlds import ALWAYS, Both, agree, each, opaque, shared


class Interpreter:
    def __init__(self, proof: Proof, scans: Scans) -> None:
        self._proof, self._scans = proof, scans
        self._ctes: dict[str, Relation] = {}
        self._elements: dict[int, Both] = {}
        self._reads_of: dict[Both, list[Read]] = {}
        self.reads_in_conditions: list[Read] = []

    def run(self, query: exp.Expr) -> Relation:
        return self._query(query, Frame(self._proof, self._beyond_the_row))

    def _query(self, node: exp.Expr, outer: Frame) -> Relation:
        for cte in node.args["with_"].expressions if node.args.get("with_") else ():
            self._ctes[cte.alias] = summarised(self._query(cte.this, outer).named("", cte.alias_column_names))
        if isinstance(node, exp.Select):
            return self._select(node, outer)
        if isinstance(node, exp.SetOperation):
            return self._set_operation(node, outer)
        return self._query(node.this, outer)

    def _select(self, node: exp.Select, outer: Frame) -> Relation:
        rows = self._from(node, outer)
        rows = self._filter(rows, node.args.get("where"), outer.over(rows), outer)
        frame, keys = outer.over(rows), group_keys(node)
        if keys or node.args.get("having") or group_aggregates(node):
            key_values = [evaluate(key, frame) for key in keys]
            rows, groups = grouped(frame, rows, key_values)
            frame = replace(outer.over(rows), groups=groups, computed=dict(zip(keys, key_values, strict=True)))
            rows = self._filter(rows, node.args.get("having"), frame, outer)
            frame = replace(frame, rows=rows, given=all_of(frame.given, rows.exists.past))

        # Windows see the rows before QUALIFY, but their values matter only for the rows after it.
        rows = self._filter(rows, node.args.get("qualify"), frame, outer)
        rows = self._unnest_in_select(node, rows, frame)
        fields = {("", output.alias): self._field(output, frame) for output in node.expressions}
        rows = self._distinct_and_limit(node, replace(rows, fields=fields), frame, outer)
        rows = with_agreed_fields(rows, outer)
        across_rows = frame.groups or any(isinstance(call, exp.Window) for call in frame.computed)
        if across_rows and node.parent and not frame.tied and not rows.settled:
            return with_a_clock(rows, outer, self._scans.cutoff)
        return rows

    def _from(self, node: exp.Select, outer: Frame) -> Relation:
        if not node.args.get("from_"):
            return Relation(watermark(), {}, unique=frozenset())
        rows = self._table(node.args["from_"].this, outer)
        for clause in node.args.get("joins") or ():
            right = self._table(clause.this, outer if clause.side in ("RIGHT", "FULL") else outer.over(rows))
            reads = len(self._proof.reads)
            rows = join(clause, rows, right, outer)
            self._keep_reads_of_condition(reads)
        return rows

    def _table(self, node: exp.Expr, outer: Frame) -> Relation:
        inner = node.this if isinstance(node, exp.Lateral) or isinstance(node.this, exp.Anonymous) else node
        if isinstance(inner, exp.Table) and inner.db:
            rows = self._scans.spine(inner) if inner.db == STORE else self._scans.table(inner)
        elif isinstance(inner, exp.Table):
            rows = self._ctes[inner.name].copy()
        elif isinstance(inner, exp.Query):
            rows = self._query(inner, outer)
        elif isinstance(inner, exp.Values):
            rows = self._values(inner, outer)
        else:
            first = watermark()
            element, *conditions = Series(inner, inner.expressions, outer).element(shared(variable()))
            rows = Relation(first, {("", "element"): Field(element)}, each(all_of, *conditions))
        return rows.named(node.alias, node.alias_column_names)

    def _values(self, node: exp.Expr, frame: Frame) -> Relation:
        first, row, rows = watermark(), shared(variable()), object()
        columns = zip(*([evaluate(cell, frame) for cell in line.expressions] for line in node.expressions), strict=True)
        fields = {}
        for place, cells in enumerate(columns):
            types = {cell.type for cell in cells if cell.real is not NULL}
            unknown = opaque(object(), row, *cells, type=types.pop() if len(types) == 1 else None)
            fields["", str(place)] = Field(one_of(cells, row, rows) or unknown)
        return Relation(first, fields)

    def _unnest_in_select(self, select: exp.Select, rows: Relation, frame: Frame) -> Relation:
        calls = [part for part in in_own_query(select) if isinstance(part, exp.Explode)]
        lengths = []
        for call in calls:
            series = Series(call, [call.this], frame)
            element, exists, holds = series.element(shared(variable()))
            self._elements[id(call)] = element
            rows = replace(rows.where(exists).where(holds if len(calls) == 1 else ALWAYS), unique=None)
            lengths.append(series.length or object())
        # Side by side, the shorter lists are padded with NULLs.
        for call in calls if len(set(lengths)) > 1 else ():
            self._elements[id(call)] = each(choice, shared(free_flag()), self._elements[id(call)], shared(NULL))
        return rows

    def _filter(self, rows: Relation, clause: exp.Expr | None, frame: Frame, outer: Frame) -> Relation:
        if clause:
            reads = len(self._proof.reads)
            rows = rows.where(condition(unwrap(clause), frame))
            self._keep_reads_of_condition(reads)
        return settle(rows, self._proof, outer.given, outer.tied)

    def _keep_reads_of_condition(self, start: int) -> None:
        self.reads_in_conditions += self._proof.reads[start:]
        del self._proof.reads[start:]

    def _field(self, output: exp.Expr, frame: Frame) -> Field:
        start, node = len(self._proof.reads), unwrap(output)
        value = evaluate(node, frame)
        value = frame.computed.get(node, value)  # A key is the very term that the rows were grouped by.
        outcome = frame.fields[node.table, node.name].outcome if isinstance(node, exp.Column) else None
        reads = tuple(self._proof.reads[start:])
        del self._proof.reads[start:]
        return Field(value, outcome, reads)

    def _distinct_and_limit(self, node: exp.Select, rows: Relation, frame: Frame, outer: Frame) -> Relation:
        ordering = node.args["order"].expressions if node.args.get("order") else ()
        order = [sort_key(ordered, evaluate(select_item(node, ordered.this), frame)) for ordered in ordering]
        distinct = node.args.get("distinct")
        if distinct and distinct.args.get("on"):
            keys = [evaluate(select_item(node, key), frame) for key in distinct.args["on"].expressions]
            within = [key for key in order if key.value not in keys]
            rows = rows.where(among_the_first(distinct, Peers(outer.over(rows), rows, keys), within))
        elif distinct:
            rows = _distinct(rows, outer)
        if limit := node.args.get("limit") or node.args.get("offset"):
            counts = [node.args[name].expression for name in ("limit", "offset") if node.args.get(name)]
            if not all(count and count.is_int for count in counts) or limit.args.get("limit_options"):
                raise not_understood(limit, "A LIMIT that is not a plain number")
            rows = rows.where(among_the_first(limit, Peers(outer.over(rows), rows, []), order))
        elif order and node.parent:
            # An order can show through an outer `first` or `list`, so it too has to be knowable.
            rows = rows.where(Both(TRUE, any_of(agree(key.value for key in order), free_flag())))
        return settle(rows, self._proof, outer.given, outer.tied) if distinct or limit or order else rows

    def _set_operation(self, node: exp.SetOperation, outer: Frame) -> Relation:
        left, right = self._query(node.this, outer), self._query(node.expression, outer)
        by_name = bool(node.args.get("by_name"))
        if not by_name:
            right = right.named("", [name for _, name in left.fields])
        absent = Field(shared(NULL))
        pairs = {name: [side.fields.get(name, absent) for side in (left, right)] for name in left.fields | right.fields}
        values = {name: of_one_type(self._proof, [field.value for field in pair]) for name, pair in pairs.items()}
        if isinstance(node, exp.Union):
            on_left = shared(free_flag())
            fields = {
                name: Field(each(choice, on_left, *values[name]), reads=pair[0].reads + pair[1].reads)
                for name, pair in pairs.items()
            }
            exists = each(either, on_left, left.exists, right.exists)
            rows = Relation(left.first_variable, fields, exists, tied=left.tied or right.tied)
        elif node.args.get("distinct"):
            alike = each(all_of, right.exists, *[each(same, *pair) for pair in values.values()])
            found = Bag(alike, right.first_variable).any()
            fields = {name: pair[0]._replace(value=values[name][0]) for name, pair in pairs.items()}
            rows = replace(left, fields=fields).where(found if isinstance(node, exp.Intersect) else each(negate, found))
        else:
            raise not_understood(node, f"{node.key.upper()} ALL")
        return _distinct(rows, outer) if node.args.get("distinct") else rows

    def _beyond_the_row(self, node: exp.Expr, frame: Frame) -> Both:
        if isinstance(node, exp.Explode):
            if id(node) not in self._elements:
                raise not_understood(node, "`unnest` outside the select list", "Unnest in FROM.")
            return self._elements[id(node)]
        start = len(self._proof.reads)
        if node in frame.computed:
            self._proof.reads += self._reads_of.get(frame.computed[node], ())
        elif isinstance(node, exp.Window):
            frame.computed[node] = window(node, frame)
        elif isinstance(node, exp.AnonymousAggFunc | exp.Filter | exp.WithinGroup):
            frame.computed[node] = aggregate(node, frame)
        else:
            frame.computed[node] = subquery(node, frame, self._query)
        self._reads_of[frame.computed[node]] = self._proof.reads[start:]
        return frame.computed[node]


def _distinct(rows: Relation, outer: Frame) -> Relation:
    values = [field.value for field in rows.fields.values()]
    if rows.unique and rows.unique <= {value.real for value in values if value.agreed}:
        return rows
    return grouped(outer.over(rows), rows, values)[0]
