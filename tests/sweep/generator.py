"""Random range-join features, and awkward data for them."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa

SOURCES = {
    "events": """
        {{ source(key="id", event_time="seen", known_at="loaded", facts="*",
                  outcomes={"closed": ["score"], "voided": []}) }}
        select * from {{ seed("events") }}""",
    "days": """
        {{ source(key="id", event_time="seen", facts=["k", "name", "small", "real"], outcomes={"closed": ["score"]}) }}
        select id, k, name, small, real, loaded::date as seen, closed::date as closed, score
        from {{ seed("events") }}""",
    "kinds": """
        {{ source(key="kind", static=True) }}
        select * from (values (0, 'none'), (1, 'one'), (2, 'two')) as kinds(kind, title)""",
}
_FLOATS = [0.0, -0.0, 0.1, 1.5, -2.25, 7.0, 1e17, None]
_ODD_FLOATS = [*_FLOATS, float("nan"), float("inf"), float("-inf")]


def _instant(chance):
    """Often at a month's end, and on a coarse grid, so that ties are common."""
    day = dt.datetime(2024, chance.choice([1, 2, 3, 4, 5]), 1) + dt.timedelta(chance.choice([-3, -2, -1, -1, 0, 4, 13]))
    return day + dt.timedelta(hours=chance.choice([0, 0, 1, 12, 23]))


def _entity(chance):
    return {
        "k": chance.choice([1, 1, 1, 1, 2, 3, 40_000_000_000, None] if chance.random() < 0.5 else [1, 2, 3, 4]),
        "name": chance.choice(["a", "a", "b", "", "é", None]),
    }


def events(chance, count):
    rows = []
    for number in range(count):
        loaded = _instant(chance)
        later = [None if chance.random() < 0.3 else loaded + dt.timedelta(chance.choice([0, 1, 9, 31])) for _ in "12"]
        rows.append(
            _entity(chance)
            | {"id": number, "seen": loaded - dt.timedelta(chance.choice([0, 0, 2, 30])), "loaded": loaded}
            | {"closed": later[0], "voided": later[1], "score": later[0] and chance.choice([-3, 0, 2, 5, None])}
            | {"small": chance.choice([0, 1, 2, 3, None]), "huge": chance.choice([2**62, -(2**62), 2**63 - 1, 5, None])}
            | {
                "real": chance.choice(_FLOATS),
                "odd": chance.choice(_ODD_FLOATS),
                "flag": chance.choice([True, False, None]),
            }
            | {"price": chance.choice([Decimal("0.03"), Decimal("-19.99"), Decimal("250.10"), None])}
        )
    return pa.Table.from_pylist(rows)


def requests(chance, count, dates):
    times = [_instant(chance) for _ in range(count)]
    return pa.Table.from_pylist([_entity(chance) | {"as_of": time.date() if dates else time} for time in times])


_WINDOWS = [
    "e.seen >= s.as_of - interval 30 day",
    "e.seen > s.as_of - interval 1 month",
    "e.seen between s.as_of - interval 2 month and s.as_of - interval 1 day",
    "e.seen >= date_trunc('month', s.as_of)",
    "e.seen + interval 9 day < s.as_of",
    "date_diff('day', e.seen, s.as_of) <= 31",
    "date_diff('month', e.seen, s.as_of) = 1",
    "s.as_of - e.seen::timestamp < interval 48 hours",
    "epoch(s.as_of - e.seen::timestamp) / 3600 > 24",
    "e.closed < {cutoff}",
    "(e.closed is null or e.closed >= {cutoff})",
    "(e.closed < {cutoff}) is not true",
    "coalesce(e.closed >= {cutoff}, true)",
    "e.closed < {cutoff} and e.closed >= s.as_of - interval 20 day",
    "(e.closed < {cutoff} or e.seen < s.as_of - interval 40 day)",
    "not (e.seen >= s.as_of - interval 10 day and e.small > 0)",
    "coalesce(e.closed, {cutoff}) >= {cutoff}",
    "coalesce(e.closed, {cutoff}) < {cutoff}",
    "e.small > 1",
    "e.name is null",
]
_NUMBERS = ["e.small", "e.real", "e.small * 2 - 1", "coalesce(e.small, 7)", "e.real::float", "1"]
_MORE_NUMBERS = ["e.odd", "e.price", "e.huge"]
_AGES = [
    "date_diff('day', e.seen, s.as_of)",
    "epoch(s.as_of - e.seen::timestamp) / 3600",
    "s.as_of::date - e.seen::date",
    "date_diff('hour', s.as_of, e.seen)",
    "date_diff('day', e.seen, least(e.closed, {cutoff}))",
    "epoch(least(coalesce(e.closed, {cutoff}), {cutoff}) - e.seen::timestamp) / 3600",
    "e.small - if(e.closed < {cutoff}, e.score, 0)",
    "coalesce(case when e.closed < {cutoff} then e.score end, 2.5) * e.small",
]
_OF_NUMBERS = [
    *[
        "sum({})",
        "avg({})",
        "min({})",
        "max({})",
        "count({})",
        "median({})",
        "stddev({})",
        "stddev_pop({})",
        "var_samp({})",
        "var_pop({})",
    ],
    "count(distinct {})",
    "quantile_cont({}, 0.3)",
    "quantile_disc({}, 0.7)",
    "percentile_cont(0.9) within group (order by {})",
    "percentile_disc(0.4) within group (order by {})",
    "quantile_cont({}, [0.1, 0.75])",
]
_OTHERS = [
    "count(*)",
    "count(e.id)",
    "max(e.name)",
    "min(e.seen)",
    "median(e.seen)",
    "median(e.name)",
    "count(distinct e.name)",
    "count(distinct (e.name, e.small))",
    "bool_or(e.small > 1)",
    "bool_and(e.small > 0)",
    "count_if(e.small > 0)",
    "arg_max(e.name, (e.seen, e.id))",
    "arg_min(e.real, (e.small, e.name, e.id))",
    "arg_max_null(e.small, e.id)",
    "first(e.small order by e.seen desc, e.id)",
    "last(e.name order by e.small nulls first, e.id desc)",
    "date_diff('day', max(e.seen), s.as_of)",
    "max(s.as_of - e.seen::timestamp)",
    "sum(e.small) / nullif(count(e.id), 0)",
    "product(e.small)",
    "sum(e.small * day(s.as_of))",
]


def _aggregate(chance, source, cutoff):
    def window():
        return chance.choice(_WINDOWS).format(cutoff=cutoff)

    numbers = _NUMBERS + _MORE_NUMBERS * (source == "events")
    kind = chance.random()
    if kind < 0.25:
        call = chance.choice(_OTHERS)
    elif kind < 0.32:
        return chance.choice(_OF_NUMBERS).format("e.score") + f" filter (where e.closed < {cutoff})"
    else:
        value = chance.choice(_AGES if kind < 0.5 else numbers).format(cutoff=cutoff)
        if kind > 0.8:
            value = f"case when {window()} then {value}{chance.choice(['', ' else 0', ' else e.small'])} end"
        elif kind > 0.74:
            value = "(e.seen >= s.as_of - interval 30 day)::int"
        # DuckDB's own variance of such values is off by more than the law allows.
        call = chance.choice(
            [c for c in _OF_NUMBERS if "huge" not in value or not c.startswith(("std", "var"))]
        ).format(value)
    plain = call.count("(") > 1 and call.startswith(("date_diff", "sum(e.small) /"))
    return call if plain or chance.random() < 0.4 else f"{call} filter (where {window()})"


def feature(chance, name):
    """A header and a query, whose values have names that start with `name`."""
    source = chance.choice(["events", "events", "days"])
    known, cutoff = ("e.loaded", "s.as_of") if source == "events" else ("e.seen", "s.as_of::date")
    entity = chance.choice([["k"], ["k"], ["name"], ["k", "name"], []])
    equals = chance.choice(["=", "=", "=", "is not distinct from"])
    keys = ", ".join(f"s.{column}" for column in [*entity, "as_of"])
    own_keys = ", ".join([*(f"e.{column}" for column in entity), "s.as_of"])
    on = [*(f"(e.{column} {equals} s.{column})" for column in entity), f"{known} < {cutoff}"]
    extra = [chance.choice(_WINDOWS).format(cutoff=cutoff)] * (chance.random() < 0.4)
    values = ", ".join(
        f"{_aggregate(chance, source, cutoff)} as {name}_{place}" for place in range(chance.randint(2, 6))
    )
    table, side, spine = f'{{{{ ref("{source}") }}}} as e', chance.choice(["left", "left", ""]), "{{ spine() }} as s"
    matching, latest = " and ".join(on + extra), f"e.small as {name}_0, e.name as {name}_1"
    join = f"from {spine} {side} join {table} on {matching}"
    order = "order by e.seen desc, e.id"
    shapes = [
        *[f"select {keys}, {values} {join} group by {keys}"] * 8,
        f"select {own_keys}, {values} from {spine} join {table} on {matching} group by {own_keys}",
        f"select {keys}, {values} {join} group by {keys} having count(e.id) > 1",
        f"select {keys}, {values} from {spine} {side} join {table} on {' and '.join(on[:-1]) or 'true'} "
        f"where {' and '.join(on[-1:] + extra)} group by {keys}",
        f"select {keys}, {values} from {table} {'right' if side else ''} join {spine} on {matching} group by {keys}",
        f"select {keys}, {values}, max(t.title) as {name}_title {join} "
        f'left join {{{{ ref("kinds") }}}} as t on t.kind = e.small group by {keys}',
        f"with part as (select {keys}, {values} {join} group by {keys}) "
        f"select * from {spine} left join part using ({keys.replace('s.', '')})",
        f"with pairs as (select {keys}, e.small, e.seen {join}) select {keys}, sum(small) as {name}_0, "
        f"count(*) filter (where seen > as_of - interval 9 day) as {name}_1 from pairs as s group by all",
        f"select {keys}, {latest} {join} qualify row_number() over (partition by {keys} {order}) = 1",
        f"with ranked as (select {keys}, {latest}, row_number() over (partition by {keys} {order}) as place {join}) "
        "select * exclude (place) from ranked where place = 1",
        f"select distinct on ({keys}) {keys}, {latest} {join} {order}",
        f"select {keys}, (select sum(e.small) + count(*) from {table} where {matching}) as {name}_0, "
        f"not exists (select 1 from {table} where {matching}) as {name}_1 from {spine}",
        f"select {keys}, last.* from {spine} {side} join lateral "
        f"(select {latest} from {table} where {matching} {order} limit 1) as last on true",
        f"select {keys}, {known} as {name}_0 from {spine} asof {side} join {table} "
        f"on {' and '.join([*(f'e.{column} = s.{column}' for column in entity), on[-1]])}",
    ]
    return f"{{{{ feature(entity={entity}) }}}}\n{chance.choice(shapes)}", entity


def timeline(chance, name):
    entity = chance.choice([["k"], ["name"], ["k", "name"]])
    event, known = chance.choice([("seen", "loaded"), ("loaded", "loaded"), ("seen", "closed"), ("closed", "closed")])
    ttl = chance.choice(["", ', ttl="20 days"', ', ttl="1 month"'])
    columns = ", ".join(dict.fromkeys([*entity, event, known, "small", "id"]))
    header = f'feature(entity={entity}, event_time="{event}", known_at="{known}", tie_break=["small", "id"]{ttl})'
    rows = '{{ ref("events") }}' + (" where loaded <= closed" if known == "closed" else "")
    return f"{{{{ {header} }}}}\nselect {columns}, odd as {name}_0, name || '!' as {name}_1 from {rows}"
