"""Find the range joins in a proved query, and rewrite it to read their folds."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from featurestore.definitions.catalog import Schema, Table
from featurestore.definitions.definition import STORE
from featurestore.definitions.scopes import column
from featurestore.definitions.sql import DIALECT, from_items, other_arguments, quote, to_sql, unwrap
from featurestore.definitions.timelines import Timeline
from featurestore.storage.database import Database
from featurestore.sweep.folds import SPINE, CannotSweep
from featurestore.sweep.histories import Tables
from featurestore.sweep.merging import merge_inner_select
from featurestore.sweep.plans import SWEPT, Leftover, Plan
from featurestore.sweep.selects import SelectRewriter
from featurestore.sweep.sides import columns_as, tables_read


def plan_query(
    query: exp.Query, spine: Schema, key: Sequence[str], refs: Mapping[str, Table], database: Database
) -> Plan:
    """The `key` columns of the spine determine the others."""
    plan = Plan(query.copy(), spine)
    tables = Tables(plan.query, spine, key, refs, database)
    unread = {cte.alias: cte.this for cte in plan.query.find_all(exp.CTE)}
    # From the outside in, so that what an outer query takes over is not planned as well.
    for node in (pending := [plan.query]):
        if isinstance(node, exp.Select) and not node.meta.get("as written") and not tables_read(node):
            while merge_inner_select(node, tables):
                pass
            SelectRewriter(node, plan, tables).rewrite()
        for part in node.walk(prune=lambda part: part is not node and isinstance(part, exp.Query | exp.With)):  # noqa: B023
            if isinstance(part, exp.Table) and not part.db and part.name in unread:
                pending.append(unread.pop(part.name))
            elif isinstance(part, exp.Query) and part is not node:
                pending.append(part)
    plan.row_wise = _row_wise(plan.query, spine)
    return plan


def plan_timeline(
    timeline: Timeline, spine: Schema, values: Schema, refs: Mapping[str, Table], database: Database
) -> Plan:
    plan = Plan(timeline.query, spine)
    conditions = [*(f"t.{quote(name)} = s.{quote(name)}" for name in timeline.entity), *timeline.conditions()]
    rows = exp.Subquery(this=timeline.query.copy(), alias=exp.TableAlias(this=exp.to_identifier("t")))
    try:
        join = Tables(rows, spine, spine.names, refs, database).range_join(
            rows, [], [exp.condition(sql, DIALECT) for sql in conditions], columns_as(SPINE, "", "s", spine.names), plan
        )
        order = [(join.sides.restate(column("t", name)), True, False) for name in timeline.ranking]
        wanted = {name: to_sql(join.sides.restate(column("t", name))) for name in values.names}
        plan.row_wise = {name: join.first(sql, order, tuple(wanted.values())) for name, sql in wanted.items()}
    except CannotSweep as why:
        return Plan(timeline.query, spine, leftovers=[Leftover(why.reason, why.change, None)], as_written=True)
    return plan


def _row_wise(query: exp.Query, spine: Schema) -> dict[str, str] | None:
    if not isinstance(query, exp.Select) or other_arguments(query, "with_", "expressions", "from_", "where", "order"):
        return None
    where = query.args.get("where")
    clauses = [*query.expressions, *filter(None, [where])]
    reads_swept = [(item.text("db"), item.name) for item in from_items(query)] == [(STORE, SWEPT)]
    if not reads_swept or any(clause.find(exp.Window, exp.Query, exp.Explode, exp.AggFunc) for clause in clauses):
        return None
    outputs = {output.alias: unwrap(output) for output in query.expressions}
    if any(outputs.pop(name, None) not in (None, column(SPINE, name)) for name in spine.names):
        return None
    return {
        name: f"case when {to_sql(where.this)} then {to_sql(value)} end" if where else to_sql(value)
        for name, value in outputs.items()
    }
