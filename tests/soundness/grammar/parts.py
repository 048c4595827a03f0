"""Queries that join the spine to a history, and return the spine's columns and one value."""

from dataclasses import replace

from tests.soundness.grammar.bounds import is_known, last_known, passed, pending, unusually_passed
from tests.soundness.grammar.draft import Now, Time, all_of, listed
from tests.soundness.grammar.histories import history
from tests.soundness.grammar.spines import belongs, some_keys, visible, wanted
from tests.soundness.grammar.values import aggregate, condition, number, outcome_number
from tests.soundness.grammar.windows import window


def part(draft, spine):
    return draft.pick(*_PARTS)(draft, spine)


def _select(draft, spine, value):
    columns = spine.columns
    if draft.chance(0.2) and draft.slips():
        moved = draft.pick(f"{spine}.as_of::date", f"{spine}.as_of - interval 1 day")
        columns = columns.replace(f"{spine}.as_of", f"{moved} as as_of")
    return f"select {columns}, {value} as {draft.value}"


def _group_by(draft, spine):
    numbers = ", ".join(str(place + 1) for place in range(len(spine.keys)))
    return f"group by {draft.pick('all', spine.columns, numbers)}"


def _grouped(draft, spine, row, value, tables):
    having = f" having {aggregate(draft, row, spine.now)} > 1" if draft.chance(0.1) else ""
    return f"{_select(draft, spine, value)} from {tables} {_group_by(draft, spine)}{having}"


def one_idea(draft, spine):
    """The plainest query around a single bound, guard or aggregate, so that nothing else hides a leak in it."""
    row = draft.source(draft.pick("invoices", "events", "tickets", "balances"))
    operator, limit = last_known(row.known, spine.now, row.inclusive)
    known, count = f"{row.known} {operator} {limit}", f"sum({row}.id)"
    outcome = row.time(draft.pick(*row.outcomes))
    on, value = draft.pick(
        (unusually_passed(draft, row.known, spine.now, row.inclusive), count),
        (unusually_passed(draft, row.known, spine.now, row.inclusive), count),
        (f"{known} and {pending(draft, outcome, spine.now, row.inclusive)}", count),
        (f"{known} and {pending(draft, outcome, spine.now, row.inclusive)}", count),
        (known, f"sum({outcome_number(draft, row, spine.now)})"),
        (None, aggregate(draft, row, None, only_if=known)),
    )
    tables = f"{spine.item} left join {row.item} on {all_of(belongs(draft, row, spine), on)}"
    return f"{_select(draft, spine, value)} from {tables} group by all"


def one_window(draft, spine):
    """The plainest query around a window over a whole source, which as often as not looks ahead."""
    inner = draft.source(draft.pick("invoices", "events", "tickets", "balances"))
    value = window(draft, inner, draft.pick(f"{inner}.customer_id", ""), free=draft.chance(0.7))
    row = draft.aliased(replace(inner, table=draft.relation(f"select *, {value} as x from {inner.item}")))
    operator, limit = last_known(row.known, spine.now, row.inclusive)
    known = f"{row.known}{draft.pick('', '', '', ' + interval 1 hour', ' + interval 1 day')} {operator} {limit}"
    tables = f"{spine.item} left join {row.item} on {all_of(belongs(draft, row, spine), known)}"
    return f"{_select(draft, spine, f'sum({row}.x * {row}.id)')} from {tables} group by all"


def _bound_in_join(draft, spine):
    row = history(draft)
    on, side = visible(draft, row, spine), draft.pick("left", "left", "left", "inner", "right", "full")
    tables = f"{spine.item} {side} join {row.item} on {on}"
    if draft.chance(0.1):
        tables = f"{row.item} {draft.pick('right', 'inner', 'full')} join {spine.item} on {on}"
    return _grouped(draft, spine, row, aggregate(draft, row, spine.now), tables)


def _bound_in_where(draft, spine):
    row = history(draft)
    mine, test = belongs(draft, row, spine), wanted(draft, row, spine)
    test = draft.usually(test, f"({test} or {row}.id is null)")
    side = draft.pick("left", "inner", "right", "full")
    tables = [
        f"{spine.item} {side} join {row.item} on {mine} where {test}",
        f"{spine.item}, {row.item} where {mine} and {test}",
    ]
    if "customer_id" in spine.keys:
        tables.append(f"{spine.item} {side} join {row.item} using (customer_id) where {test}")
    return _grouped(draft, spine, row, aggregate(draft, row, spine.now), draft.pick(*tables))


def _bound_in_aggregate(draft, spine):
    row = history(draft)
    value = aggregate(draft, row, spine.now, only_if=wanted(draft, row, spine))
    tables = f"{spine.item} {draft.pick('left', 'left', 'inner')} join {row.item} on {belongs(draft, row, spine)}"
    return _grouped(draft, spine, row, value, tables)


def _two_hops(draft, spine):
    first, second = history(draft, 0), history(draft, draft.pick(0, 0, 1))
    link = draft.pick("customer_id", "invoice_id", "kind")
    bound = is_known(draft, second, draft.pick(spine.now, spine.now, Now(first.known)))
    on = all_of(f"{second}.{link} = {first}.{link}", draft.usually(bound, is_known(draft, first, spine.now)))
    sides = [draft.pick("left", "left", "inner", "inner", "right", "full") for _ in range(2)]
    near = visible(draft, first, spine)
    tables = f"{spine.item} {sides[0]} join {first.item} on {near} {sides[1]} join {second.item} on {on}"
    if draft.chance(0.15):
        pair = f"({first.item} {sides[1]} join {second.item} on {second}.{link} = {first}.{link})"
        tables = f"{spine.item} {sides[0]} join {pair} on {near} and {bound}"
    row = draft.pick(first, second)
    return _grouped(draft, spine, row, aggregate(draft, row, spine.now), tables)


def _asof(draft, spine):
    row = history(draft, draft.pick(0, 1, 1, 2))
    time = draft.usually(row.known, *map(row.time, row.times))
    operator, limit = last_known(time, spine.now, row.inclusive)
    nearest = f"{time} {draft.usually(operator, '<=', '>', '>=')} {draft.usually(limit, spine.now.time)}"
    mine = belongs(draft, row, spine)
    on = all_of(mine != "true" and mine, nearest, draft.chance(0.1) and condition(draft, row, spine.now))
    value = draft.pick(number(draft, row, spine.now), number(draft, row, spine.now), f"epoch({time})")
    where = f" where {wanted(draft, row, spine)}" if draft.chance(0.15) else ""
    join = f"asof {draft.pick('left ', 'left ', '')}join {row.item}"
    if draft.chance(0.1) and "customer_id" in spine.keys:
        join = f"asof left join (select *, {time} as as_of from {row.item}) as {row}"
        return f"{_select(draft, spine, value)} from {spine.item} {join} using (customer_id, as_of)"
    return f"{_select(draft, spine, value)} from {spine.item} {join} on {on}{where}"


def _latest(draft, row):
    return (
        f"order by {draft.usually(row.known, *map(row.time, row.times))} {draft.pick('desc', 'desc', 'asc')}, {row}.id"
    )


def _one_row(draft, spine):
    row = history(draft)
    keys, value = listed(spine, some_keys(draft, spine.keys)), number(draft, row, spine.now)
    if draft.chance(0.3):
        value = window(draft, row, listed(spine, some_keys(draft, spine.keys)), free=True, value=value)
    tables = f"{spine.item} {draft.pick('left', 'inner')} join {row.item} on {visible(draft, row, spine)}"
    select, order = _select(draft, spine, value), _latest(draft, row)
    return draft.pick(
        f"{select} from {tables} qualify row_number() over (partition by {keys} {order}) = {draft.pick(1, 1, 2)}",
        f"{select} from {tables} window w as (partition by {keys} {order}) qualify row_number() over w = 1",
        f"{select.replace('select', f'select distinct on ({keys})', 1)} from {tables} {order}",
    )


def _correlated(draft, spine, row):
    """A query with one column and at most one row."""
    rows, value = f"from {row.item} where {visible(draft, row, spine)}", number(draft, row, spine.now)
    inner = draft.name("r")
    return draft.pick(
        f"select {aggregate(draft, row, spine.now)} as x {rows}",
        f"select {aggregate(draft, row, spine.now)} as x {rows} having count(*) > 1",
        f"select {value} as x {rows} {_latest(draft, row)} limit {draft.pick('1', '1', '1 offset 1')}",
        f"select sum({inner}.x) as x from (select {value} as x {rows} {_latest(draft, row)} limit 3) as {inner}",
        f"select max({inner}.x) as x from (select count(*) as x {rows} group by {row}.kind) as {inner}",
        f"select count(*) as x from (select distinct {value} {rows}) as {inner}",
    )


def _lateral(draft, spine):
    query, alias = _correlated(draft, spine, history(draft)), draft.name("l")
    join = draft.pick(f" left join lateral ({query}) as {alias} on true", f", lateral ({query}) as {alias}")
    return f"{_select(draft, spine, draft.pick(f'{alias}.x', f'coalesce({alias}.x, 0)'))} from {spine.item}{join}"


def subquery_test(draft, spine, row):
    rows, value = f"from {row.item} where {visible(draft, row, spine)}", number(draft, row, spine.now)
    subject = f"{spine}.customer_id" if "customer_id" in spine.keys else "2"
    negation = draft.pick("", "not ")
    return draft.pick(
        f"{negation}exists (select 1 {rows})",
        f"{negation}exists (select {row}.kind {rows} group by {row}.kind having count(*) > 1)",
        f"{subject} {negation}in (select {row}.customer_id from {row.item} where {wanted(draft, row, spine)})",
        f"5 {negation}in (select {value} {rows})",
        f"2 {draft.pick('<', '>=', '=', '<>')} {draft.pick('any', 'all')} (select {value} {rows})",
        f"{spine.now.time} > {draft.pick('any', 'any', 'all')} "
        f"(select {row.known} from {row.item} where {belongs(draft, row, spine)})",
    )


def _subquery(draft, spine):
    row = history(draft)
    test = subquery_test(draft, spine, row)
    listing = f"array(select {row}.id from {row.item} where {visible(draft, row, spine)} order by {row}.id)"
    value = draft.pick(
        *[f"({_correlated(draft, spine, row)})"] * 3, f"({test})::int", f"if({test}, 1, 0)", f"len({listing})"
    )
    return f"{_select(draft, spine, value)} from {spine.item}"


def _kept_or_dropped(draft, spine):
    row = history(draft)
    rest = draft.pick(
        f"{draft.pick('semi', 'anti')} join {row.item} on {visible(draft, row, spine)}",
        f"left join {row.item} on {visible(draft, row, spine)} where {row}.id is null",
        f"where {subquery_test(draft, spine, row)}",
    )
    return f"{_select(draft, spine, 1)} from {spine.item} {rest}"


def _lookup(draft, spine):
    """A join on a unique key with no bound, whose columns are guarded where they are read."""
    if "invoice_id" in spine.keys:
        row, key, sought = draft.source("invoices"), draft.usually("id", "invoice_id"), f"{spine}.invoice_id"
    else:
        row, key = draft.source(draft.usually(draft.pick("customers", "customers", "plans"), "limits")), "customer_id"
        row = history(draft, 1) if draft.chance(0.25) else row
        sought = f"{spine}.customer_id" if "customer_id" in spine.keys else "1"
    known, value = is_known(draft, row, spine.now), number(draft, row, spine.now)
    otherwise = draft.usually(draft.pick("", " else 0"), f" when {row}.id is null then -1")
    on = all_of(f"{row}.{key} = {sought}", draft.chance(0.2) and condition(draft, row, spine.now))
    value = f"case when {known} then {value}{otherwise} end"
    tables = f"{spine.item} {draft.pick('left', 'left', 'left', 'inner', 'full')} join {row.item} on {on}"
    if draft.chance(0.3):
        return _grouped(draft, spine, row, draft.pick(f"sum({value})", f"count(*) + count({value})"), tables)
    return f"{_select(draft, spine, value)} from {tables}"


def _since_last(draft, spine):
    """One history, bounded by a time that was found in another."""
    first, second, alias = history(draft, 0), history(draft, 0), draft.name("l")
    time = draft.usually(first.known, *map(first.time, first.times))
    found = draft.pick(f"max({time})", f"min({time})", f"arg_max({time}, {first}.id)")
    last = f"lateral (select {found} as x from {first.item} where {visible(draft, first, spine)}) as {alias}"
    bound = passed(draft, second.known, Now(Time(f"{alias}.x", time.type)), draft.chance(0.5))
    tables = f"{spine.item} cross join {last} left join {second.item} on {all_of(belongs(draft, second, spine), bound)}"
    return _grouped(draft, spine, second, aggregate(draft, second, spine.now), tables)


def _reused_alias(draft, spine):
    row, name = history(draft), draft.pick("cutoff", "cutoff", "amount", "due_at", "issued_at")
    time = spine.now.time
    moved = draft.usually(draft.pick(time, f"{time}::date - 1"), f"{time} + interval 1 day")
    known = passed(draft, row.known, spine.now._replace(time=Time(name, time.type)), row.inclusive)
    rows = f"select {spine.columns}, {moved} as {name}, {number(draft, row, spine.now)} as x, x + 1 as y "
    rows += f"from {spine.item} inner join {row.item} on {belongs(draft, row, spine)} where {known}"
    if name == "amount":  # A column wins over an alias of its name, so the bound has to be written out.
        rows = rows.removesuffix(known) + f"amount > 1 and {is_known(draft, row, spine.now)}"
    keys = ", ".join(spine.keys)
    return f"select {keys}, sum(y) as {draft.value} from {draft.relation(rows)} group by {keys}"


_PARTS = [
    *[_bound_in_join] * 5,
    *[_bound_in_aggregate, _asof] * 3,
    *[_bound_in_where, _two_hops, _one_row, _subquery, _lookup] * 2,
    *[_lateral, _kept_or_dropped, _since_last, _reused_alias],
]
