"""Queries made of parts: CTE chains joined back to the spine, set operations, and reads of other features."""

from tests.soundness.definition import SHARED_FEATURES, call
from tests.soundness.grammar.draft import listed
from tests.soundness.grammar.histories import history
from tests.soundness.grammar.parts import part
from tests.soundness.grammar.spines import on_keys, some_keys, spine, visible
from tests.soundness.grammar.values import aggregate, number
from tests.soundness.grammar.windows import window


def per_spine_row(draft, depth=2):
    """A query that returns the spine's columns and one value."""
    if not depth or draft.chance(0.62 if depth == 2 else 0.85):
        return part(draft, spine(draft))
    return draft.pick(*_ASSEMBLIES)(draft, spine(draft), depth - 1)


def _joined_back(draft, rows, depth):
    tables, values = rows.item, []
    using = merged = draft.chance(0.3)
    for _ in range(draft.pick(1, 1, 2, 2, 3)):
        alias, side = draft.name("p"), draft.pick(*["left"] * 10, "inner", "inner", "full", "right")
        keys = ", ".join(some_keys(draft, rows.keys))
        on = f"using ({keys})" if using else f"on {on_keys(draft, rows, alias, rows.keys)}"
        tables += f" {side} join {draft.relation(per_spine_row(draft, depth))} as {alias} {on}"
        values.append(draft.pick(f"{alias}.{draft.value}", f"coalesce({alias}.{draft.value}, 0)"))
        merged = merged and keys == ", ".join(rows.keys)
    columns = ", ".join(rows.keys) if merged else rows.columns
    if draft.chance(0.4):
        return f"select {columns}, sum({' + '.join(values)}) as {draft.value} from {tables} group by all"
    return f"select {columns}, {' + '.join(values)} as {draft.value} from {tables}"


def _long_chain(draft, rows, depth):
    """Each link reads the one before it twice, which makes the prover summarise what it knows."""
    previous = draft.relation(part(draft, rows))
    for _ in range(draft.pick(2, 3, 4)):
        a, b = draft.name("p"), draft.name("p")
        value = f"max({a}.{draft.value} + coalesce({b}.{draft.value}, 1))"
        tables = f"{previous} as {a} left join {previous} as {b} on {on_keys(draft, a, b, rows.keys)}"
        query = f"select {listed(a, rows.keys)}, {value} as {draft.value} from {tables} group by all"
        previous = draft.cte(query)
    return f"select * from {previous}"


def _fewer_keys(draft, rows, depth):
    """Computed once for each instant, or each entity and instant, and then joined back."""
    keys = tuple(key for key in rows.keys if key in ("as_of", "matures_at") or draft.chance(0.3))
    if not (narrow := rows.narrowed(draft, keys)):
        return part(draft, rows)
    alias = draft.name("p")
    join = f"left join {draft.relation(part(draft, narrow))} as {alias} on {on_keys(draft, rows, alias, keys)}"
    return f"select {rows.columns}, {alias}.{draft.value} from {rows.item} {join}"


def _across_spine_rows(draft, rows, depth):
    alias, value = draft.name("p"), draft.value
    table = f"{draft.relation(per_spine_row(draft, depth))} as {alias}"
    keys = draft.pick(rows.keys, some_keys(draft, rows.keys), draft.random.sample(rows.keys, len(rows.keys) - 1))
    over = f"partition by {listed(alias, keys)} " if keys else ""
    order = f"order by {listed(alias, rows.keys)}"
    other = draft.name("p")
    alike = " and ".join(f"{other}.{key} = {alias}.{key}" for key in keys) or "true"
    computed = draft.pick(
        f"sum({value}) over ({over.strip()})",
        f"sum({value}) over ({over}order by as_of)",
        f"lag({value}, 1, 0) over ({over}{order})",
        f"{value} + row_number() over ({over}{order})",
        f"(select count(*) from {rows.table} as {other} where {alike})",
        f"(select epoch({draft.pick('min', 'max')}({other}.as_of)) from {rows.table} as {other} where {alike})",
    )
    return f"select {listed(alias, rows.keys)}, {computed} as {value} from {table}"


def _set_operation(draft, rows, depth):
    operator = draft.pick("union all", "union all", "union", "intersect", "except", "union all by name")
    both = f"({per_spine_row(draft, depth)}) {operator} ({per_spine_row(draft, depth)})"
    total = draft.pick(f"sum({draft.value})", f"max({draft.value})", "count(*)")
    return f"select {', '.join(rows.keys)}, {total} as {draft.value} from {draft.relation(both)} group by all"


def _in_two_steps(draft, rows, depth):
    """Pairs of a spine row and a row of history first, and their aggregate after."""
    row, alias = history(draft), draft.name("p")
    tables = f"{rows.item} {draft.pick('left', 'inner')} join {row.item} on {visible(draft, row, rows)}"
    keys = listed(rows, some_keys(draft, rows.keys))
    by_kind = f"group by {rows.columns}, {row}.kind"
    pairs = draft.pick(
        f"select {rows.columns}, {window(draft, row, keys, free=True)} as x from {tables}",
        f"select {rows.columns}, {aggregate(draft, row, rows.now)} as x from {tables} {by_kind}",
        f"select distinct {rows.columns}, {number(draft, row, rows.now)} as x from {tables}",
        f"select {rows.columns}, unnest([{row}.amount, {number(draft, row, rows.now)}]) as x from {tables}",
        f"select {rows.columns}, sum(count({row}.id)) over (partition by {keys}) as x from {tables} {by_kind}",
    )
    total = draft.pick(f"sum({alias}.x)", f"max({alias}.x)", "count(*)")
    table = f"{draft.relation(pairs)} as {alias}"
    return f"select {listed(alias, rows.keys)}, {total} as {draft.value} from {table} group by all"


def _other_feature(draft, rows, depth):
    feature = draft.pick(*[feature for feature in SHARED_FEATURES.values() if set(feature.keys) <= set(rows.keys)])
    alias = draft.name("f")
    on = on_keys(draft, rows, alias, feature.keys)
    on = draft.usually(on, on.replace(f"{alias}.as_of =", f"{alias}.as_of <="))
    tables = f"{rows.item} {draft.pick('left', 'inner')} join {call('ref', feature.name)} as {alias} on {on}"
    value = f"max({alias}.{feature.name})"
    if draft.chance(0.4):
        # The bound travels through the other feature's as_of.
        row = history(draft, 0)
        tables += f" left join {row.item} on {visible(draft, row, rows).replace(f'{rows}.as_of', f'{alias}.as_of')}"
        value += f" + count({row}.id)"
    return f"select {rows.columns}, {value} as {draft.value} from {tables} group by all"


_ASSEMBLIES = [
    *[_joined_back] * 3,
    *[_in_two_steps, _other_feature] * 2,
    *[_long_chain, _fewer_keys, _across_spine_rows, _set_operation],
]
