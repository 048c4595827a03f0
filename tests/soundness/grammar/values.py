"""Numbers and conditions on one row, and aggregates over many. Every value is a number, so that they all compose."""

from tests.soundness.grammar.bounds import last_known, passed, pending


def fact(draft, row):
    if row.outcomes and draft.slips():
        clock = draft.pick(*row.outcomes)
        return draft.pick(f"{row}.{row.outcomes[clock]}", f"({row}.{clock} is null)::int")
    if draft.chance(0.6):
        return f"{row}.{draft.pick('amount', 'amount', 'id')}"
    name = draft.pick("x", "element", "amount")  # A column may have the same name.
    return draft.pick(
        f"coalesce({row}.amount, {draft.pick(0, 1)})",
        f"({row}.id is null)::int",
        f"({row}.kind is distinct from 'a')::int",
        f"case {row}.kind when 'a' then 1 when 'b' then {row}.amount else 0 end",
        f"(-{row}.amount // 2 - ({row}.id - 3) % 4)",
        f"nullif({row}.amount, 5)",
        f"greatest({row}.amount, {row}.invoice_id)",
        f"length(concat({row}.kind, {row}.amount) || 'x')",
        f"extract(dow from {draft.pick(*row.fact_times)})",
        f"list_sum(list_transform([1, 2], lambda {name}: {name} * {row}.id))",
        f"len([{name} for {name} in [{row}.amount, {row}.invoice_id] if {name} > 1])",
        f"struct_pack(a := {row}.amount, b := {row}.id).a",
    )


def number(draft, row, now):
    """A number that is safe to read of a row that is known, outcomes included."""
    if not now or draft.chance(0.5):
        return fact(draft, row)
    if not row.outcomes or draft.chance(0.15):
        return f"date_diff('hour', {draft.pick(*row.fact_times)}, {now.time})"
    return outcome_number(draft, row, now)


def outcome_number(draft, row, now):
    clock = draft.pick(*row.outcomes)
    stamp, value = row.time(clock), f"{row}.{row.outcomes[clock]}"
    guard = row.time(draft.usually(clock, *row.times))
    over, open = passed(draft, guard, now, row.inclusive), pending(draft, guard, now, row.inclusive)
    limit = draft.usually(last_known(stamp, now)[1], now.time)
    return draft.pick(
        f"case when {over} then {value} end",
        f"case when {over} then {value} else 0 end",
        f"case when {open} then -1 else {value} end",
        f"if({over}, {value}, {row}.amount)",
        f"({open})::int",
        f"coalesce({value} * ({over})::int, 0)",
        f"date_diff('hour', {row.known}, least({stamp}, {limit}))",
        f"date_diff('hour', {row.known}, {draft.usually(f'least(coalesce({stamp}, {limit}), {limit})', stamp)})",
        f"list_sum([{value}] {draft.pick('||', '||', '+')} case when {over} then [1] end)",
        f"len(list_filter([1, 5], lambda x: {over} and x > {value}))",
        f"list_sum(list_transform([{value}], lambda x: case when {over} then x end))",
    )


def condition(draft, row, now=None):
    if now and row.outcomes and draft.chance(0.6):
        clock = draft.pick(*row.outcomes)
        over = passed(draft, row.time(clock), now, row.inclusive)
        open = pending(draft, row.time(clock), now, row.inclusive)
        test = f"{row}.{row.outcomes[clock]} > 2"
        return draft.pick(over, open, open, f"({over} and {test})", f"({open} or {test})")
    return draft.pick(
        f"{fact(draft, row)} {draft.pick('>', '<', '<>', '>=')} {draft.pick(0, 1, 5)}",
        f"{row}.kind {draft.pick('=', '<>', 'like', 'is not distinct from')} 'a'",
        f"{row}.amount {draft.pick('in (1, 5, 8)', 'not in (0, 2)', 'is not null', 'between 1 and 8')}",
        f"({row}.kind = 'b' or {row}.amount > 2)",
        f"{draft.pick(*row.fact_times)} <= {row.known}",
    )


def aggregate(draft, row, now, only_if=None):
    """An aggregate of the rows. With `only_if`, it is meant to take no notice of the rows that fail that."""
    value = number(draft, row, now)
    if only_if and draft.chance(0.5):
        return _guarded_by_case(draft, row, value, only_if)
    only_if = only_if or (draft.chance(0.2) and condition(draft, row, now))
    call, as_number = _call(draft, row, value)
    return as_number.format(f"{call} filter (where {only_if})" if only_if else call)


def _guarded_by_case(draft, row, value, test):
    or_null, or_zero = f"case when {test} then {value} end", f"case when {test} then {value} else 0 end"
    call, as_number = _call(draft, row, or_null)
    return draft.pick(
        as_number.format(call),
        as_number.format(call),
        f"coalesce(sum({or_zero}), 0)",
        f"{draft.pick('sum', 'sum', 'max', 'min', 'avg', 'count')}({or_zero})",
        f"coalesce({draft.pick('max', 'sum', 'min')}(case when {test} then 1 else 0 end), {draft.usually(0, 1)})",
        f"coalesce({draft.pick('count_if', 'bool_or', 'max', 'bool_and')}({test})::int, 0)",
        f"coalesce(sum(({test})::int), 0)",
        f"coalesce(bool_and(not ({test})), true)::int",
        f"{draft.pick('count_if', 'bool_or')}({test})::int",
    )


def _call(draft, row, value):
    """An aggregate call, and a format that makes a number of it."""
    order = f"{row.known} {draft.pick('asc', 'desc')}, {row}.id"
    everyday = draft.pick("sum", "sum", "count", "min", "max", "avg")
    rarer = draft.pick("median", "stddev_pop", "var_samp", "product", "bit_or", "entropy", "approx_count_distinct")
    ranked = draft.pick("arg_max", "arg_min", "max_by", "arg_max_null", "arg_min_null")
    ordered = draft.pick("first", "last", "any_value")
    time = draft.pick(*row.fact_times)
    digest = "(hash({}) % 1009)::int"
    return draft.pick(
        *[(f"{everyday}({value})", "{}")] * 4,
        (f"{everyday}({value})", "coalesce({}, 0)"),
        (f"{everyday}(distinct {value})", "{}"),
        (f"count({draft.pick('*', f'{row}.id', f'distinct ({row}.kind, {value})')})", "{}"),
        (f"{rarer}({value})", "{}"),
        (f"{draft.pick('regr_count', 'covar_pop', 'regr_avgx')}({value}, {row}.id)", "{}"),
        (f"quantile_{draft.pick('cont', 'disc')}({value}, 0.25)", "{}"),
        (f"percentile_disc(0.5) within group (order by {value})", "{}"),
        (f"{ranked}({value}, {draft.pick(f'{row}.id', f'({row.known}, {row}.id)')})", "{}"),
        (f"{ordered}({value} order by {order})", "{}"),
        (f"{draft.pick('bool_or', 'bool_and', 'count_if')}({value} > 1)", "{}::int"),
        (f"{draft.pick('min', 'max')}(case when {value} is not null then {time} end)", "epoch({})"),
        (f"list({value} order by {order})", digest),
        (f"string_agg(({value})::varchar, '/' order by {order})", digest),
        (draft.pick(f"max({value}, 2)", f"arg_max({value}, {row}.id, 2)", f"histogram({value})"), digest),
    )
