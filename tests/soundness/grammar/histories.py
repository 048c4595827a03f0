"""Relations made from sources alone, with no spine. Each has the sources' common columns, so they stack."""

from dataclasses import replace

from tests.soundness.grammar.bounds import is_known, period
from tests.soundness.grammar.draft import History, Now, all_of, listed
from tests.soundness.grammar.values import aggregate, condition, fact
from tests.soundness.grammar.windows import window
from tests.soundness.world import COMMON_COLUMNS, DATE, TIMESTAMP


def history(draft, depth=None):
    rows = draft.source()
    for _ in range(draft.pick(0, 0, 0, 1, 1, 1, 2) if depth is None else depth):
        query, shape = draft.pick(*_STEPS)(draft, rows)
        rows = draft.aliased(replace(shape, table=draft.relation(query)))
    return rows


def _stamped(type, inclusive=False):
    """The shape of a relation whose one time is called `stamp`."""
    return History("", "stamp", {"stamp": type}, inclusive=inclusive)


def _with_amount(draft, row, value):
    return draft.pick(f"{row}.* replace ({value} as amount)", f"{row}.* exclude (amount), {value} as amount")


def _partition(draft, row):
    return draft.pick(f"{row}.customer_id", f"{row}.customer_id", f"{row}.customer_id, {row}.kind", "")


def _filtered(draft, row):
    columns = draft.pick("*", "distinct *", _with_amount(draft, row, fact(draft, row)))
    return f"select {columns} from {row.item} where {condition(draft, row)}", row


def _windowed(draft, row):
    return f"select {_with_amount(draft, row, window(draft, row, _partition(draft, row)))} from {row.item}", row


def _first_few(draft, row):
    time = draft.usually(row.known, *map(row.time, row.times))
    order = f"order by {time} {draft.usually('asc', 'desc')}, {row}.id"
    query = draft.pick(
        f"select * from {row.item} qualify row_number() over (partition by {row}.customer_id {order}) <= 2",
        f"select * from {row.item} qualify {window(draft, row, _partition(draft, row))} > 1",
        f"select distinct on ({row}.customer_id, {row}.kind) * from {row.item} {order}",
        f"select * from {row.item} {order} limit {draft.pick('9', '15', '12 offset 3')}",
    )
    return query, row


def _valid_until_next(draft, row):
    default = draft.pick("", "", ", 1", ", 1, timestamp '9999-12-31'", ", 2")
    order = f"{row.known}{draft.usually('', ' desc', ' nulls first')}, {row}.id"
    following = f"lead({row.known}{default}) over (partition by {row}.customer_id order by {order})"
    if draft.chance(0.25):
        frame = "rows between 1 following and unbounded following"
        following = f"min({row.known}) over (partition by {row}.customer_id order by {order} {frame})"
    name = draft.name("next_at")
    facts = {column: type for column, type in row.times.items() if column not in row.outcomes}
    shape = replace(row, times=facts | {name: row.known.type}, outcomes={name: "amount"})
    return f"select *, {following} as {name} from {row.item}", shape


def _summaries(draft, row):
    least = ", ".join(f"min({row}.{name}) as {name}" for name in ("id", "invoice_id", "kind"))
    return f"{row}.customer_id, {least}, {aggregate(draft, row, None)} as amount"


def _bucketed(draft, row):
    start, width = period(draft)
    bucket = start(draft.usually(row.known, *row.fact_times))
    end = draft.usually(f"{bucket} + {width}", f"{bucket}::timestamp", f"max({row.known})::timestamp")
    having = draft.pick("", "", " having count(*) > 1", f" having max({row}.amount) > 1")
    query = f"select {_summaries(draft, row)}, {end} as stamp from {row.item} group by {row}.customer_id, {bucket}"
    return query + having, _stamped(TIMESTAMP, inclusive=True)


def _per_stamp(draft, row):
    query = f"select {_summaries(draft, row)}, {row.known} as stamp from {row.item} group by all"
    return query, _stamped(row.known.type, row.inclusive)


def _merged(draft, row):
    """Rows of different customers that DISTINCT makes into one, and then perhaps a running count of them."""
    columns = f"1 as customer_id, epoch_us({row.known}) % 1000003 as id, 1 as invoice_id, 'a' as kind, 1 as amount"
    query = f"select distinct {columns}, {row.known} as stamp from {row.item}"
    if draft.chance(0.5):
        query = f"select * replace (count(*) over (order by stamp) as amount) from {draft.relation(query)}"
    return query, _stamped(row.known.type, row.inclusive)


def _all_time_extreme(draft, row):
    time = row.time(draft.pick(row.known_at, row.known_at, *row.times))
    extreme = draft.usually(f"min({time})", f"max({time})", f"arg_min({time}, {row}.id)")
    amount = draft.usually("1", "count(*)", f"arg_min({row}.amount, ({time}, {row}.id))")
    columns = f"{row}.customer_id, {row}.customer_id as id, 1 as invoice_id, 'a' as kind, {amount} as amount"
    query = f"select {columns}, {extreme} as stamp from {row.item} group by {row}.customer_id"
    return query, _stamped(time.type, row.inclusive)


def _set_operation(draft, row):
    operator = draft.pick("union all", "union all", "union", "union all by name", "intersect", "except")
    other = draft.source() if "union" in operator else draft.aliased(row)
    # The clock is an outcome's, now and then: a payment is a row from when it is made.
    stamps = [
        side.time(draft.pick(side.known_at, side.known_at, side.known_at, *side.outcomes)) for side in (row, other)
    ]
    common = listed(row, COMMON_COLUMNS)
    left = f"select {common}, {stamps[0]} as stamp from {row.item}"
    right = f"select {listed(other, COMMON_COLUMNS)}, {stamps[1]} as stamp from {other.item}"
    type = DATE if stamps[0].type == stamps[1].type == DATE else TIMESTAMP
    query = f"{left} {operator} {right} where {condition(draft, other)}"
    return query, _stamped(type, row.inclusive and other.inclusive)


def _enriched(draft, row):
    """With something from a second table, as it stood when the row became known."""
    other, then = draft.source(), Now(row.known)
    mine = f"{other}.customer_id = {row}.customer_id"
    match = all_of(mine, draft.usually(is_known(draft, other, then), None))
    total = aggregate(draft, other, then)
    query = draft.pick(
        f"select {row}.* from {row.item} {draft.pick('semi', 'anti')} join {other.item} on {match}",
        f"select {_with_amount(draft, row, f'(select {total} from {other.item} where {match})')} from {row.item}",
        f"select {_with_amount(draft, row, total)} from {row.item} left join {other.item} on {match} group by all",
        f"select {_with_amount(draft, row, f'day({other.known})')} from {row.item} "
        f"asof left join {other.item} on {mine} and {row.known} {draft.pick('>', '>=')} {other.known}",
    )
    return query, row


def _paired(draft, row):
    """Joined to one row of another table, and known when both are."""
    name = draft.pick("customers", "plans", "invoices")
    other = draft.source(name)
    on = f"{other}.id = {row}.invoice_id" if name == "invoices" else f"{other}.customer_id = {row}.customer_id"
    stamp = draft.usually(f"greatest({row.known}, {other.known})", row.known, f"coalesce({other.known}, {row.known})")
    columns = f"{listed(row, ['id', 'customer_id', 'invoice_id', 'kind'])}, {fact(draft, other)} as amount"
    side = draft.usually("inner", "left", "right", "full")
    query = f"select {columns}, {stamp}::timestamp as stamp from {row.item} {side} join {other.item} on {on}"
    return query, _stamped(TIMESTAMP)


def _repeated(draft, row):
    copies = draft.pick("unnest([1, 2]) as u(n)", "(values (1), (2)) as u(n)", "range(2) as u(n)")
    return f"select {row}.* replace ({row}.id * 10 + u.n as id) from {row.item} cross join {copies}", row


_STEPS = [
    *[_filtered, _windowed, _windowed, _windowed, _first_few, _valid_until_next, _bucketed, _bucketed, _per_stamp],
    *[_all_time_extreme, _set_operation, _set_operation, _enriched, _paired, _repeated, _merged],
]
