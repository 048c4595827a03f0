"""Datasets: rows at a source's own clock, or on a calendar."""

from dataclasses import replace

from tests.soundness.definition import call
from tests.soundness.grammar.bounds import is_known, length, period
from tests.soundness.grammar.draft import Now, Time, all_of
from tests.soundness.grammar.histories import history
from tests.soundness.grammar.parts import part, subquery_test
from tests.soundness.grammar.spines import Spine, visible, wanted
from tests.soundness.grammar.values import aggregate, condition, number
from tests.soundness.grammar.windows import window
from tests.soundness.world import DATE, DAY, SOURCES, TIMESTAMP


def dataset(draft, world):
    if draft.chance(0.4):
        return replace(draft.definition, sql=draft.with_ctes(_on_a_calendar(draft, world)))
    branches = [_at_a_clock(draft) for _ in range(draft.pick(1, 1, 1, 1, 2))]
    query = "\nunion all\n".join(query for query, _ in branches)
    anchors = tuple(anchor for _, anchors in branches for anchor in anchors)
    return replace(draft.definition, sql=draft.with_ctes(query), anchors=anchors)


def _at_a_clock(draft):
    source = SOURCES[draft.pick(*(name for name in draft.sources if SOURCES[name].known_at))]
    row = draft.source(source.name)
    clock = draft.usually(
        draft.pick(source.known_at, source.known_at, source.known_at, *source.outcomes), source.other_time
    )
    as_of, anchors = row.time(clock), [(source.name, clock)] * (clock != source.other_time)
    if draft.chance(0.25):
        start, width = period(draft)
        moved = draft.pick(f"{as_of} + {length(draft)}", f"{start(as_of)} + {width}")
        as_of, anchors = Time(f"({draft.usually(moved, f'{as_of} - {length(draft)}')})", TIMESTAMP), []
    now = Now(as_of)
    # The helpers for features serve here too, with this row in the spine's place.
    rows, other = Spine(row.table, row.alias, ("customer_id",), now), history(draft, draft.pick(0, 0, 1))
    value, rest = number(draft, row, now), ""
    if clock in source.outcomes and draft.chance(0.4):
        value = f"{row}.{source.outcomes[clock]}"
    ranked = f"row_number() over (partition by {row}.customer_id order by {as_of}, {row}.id)"
    value, rest = draft.pick(
        (value, ""),
        (value, f" where {condition(draft, row, now)}"),
        (value, f" where {subquery_test(draft, rows, other)}"),
        (value, f" {draft.pick('semi', 'anti')} join {other.item} on {visible(draft, other, rows)}"),
        (value, f" qualify {ranked} = 1"),
        (window(draft, row, f"{row}.customer_id"), ""),
        (f"(select {aggregate(draft, other, now)} from {other.item} where {visible(draft, other, rows)})", ""),
        (
            number(draft, other, now),
            f" {draft.pick('left', 'inner')} join {other.item} on {visible(draft, other, rows)}",
        ),
        (aggregate(draft, other, now), f" left join {other.item} on {visible(draft, other, rows)} group by 1, 2, 3"),
    )
    tail = f"{row}.customer_id, {value} as {draft.value} from {row.item}{rest}".replace(f"{row}.as_of", as_of.sql)
    return f"select {row}.id as row_id, {as_of} as as_of, {tail}", anchors


def _on_a_calendar(draft, world):
    first, last = (f"{world.pivot + days * DAY:%Y-%m-%d}" for days in (-2, 2))
    start, every = draft.pick((first, "1 day"), (first, "2 days"), (first, "12 hours"), (f"{first} 10:00", "1 day"))
    type = DATE if start == first and "hour" not in every else TIMESTAMP
    alias = draft.name("k")
    days = Spine(call("calendar", start, last, every), alias, ("as_of",), Now(Time(f"{alias}.as_of", type)))
    if draft.chance(0.3):
        return part(draft, days)
    row = history(draft)
    test = wanted(draft, row, days)
    tables = f"{days.item} {draft.pick('inner', 'inner', 'left', 'right', 'full')} join {row.item} on {test}"
    columns, value = f"{alias}.as_of, {row}.customer_id", f"{number(draft, row, days.now)} as {draft.value}"
    latest = f"order by {row.known} desc, {row}.id"
    other = draft.source()
    lapsed = all_of(f"{other}.customer_id = {row}.customer_id", is_known(draft, other, days.now))
    return draft.pick(
        f"select {columns}, {value} from {tables}",
        f"select distinct {columns} from {tables}",
        f"select {columns}, {aggregate(draft, row, days.now)} as {draft.value} from {tables} group by 1, 2",
        f"select {columns} from {tables} group by all having {aggregate(draft, row, days.now)} > 1",
        f"select {columns}, {value} from {tables} "
        f"qualify row_number() over (partition by {draft.usually(columns, f'{row}.customer_id')} {latest}, 1) = 1",
        f"select {columns}, {window(draft, row, f'{alias}.as_of', free=True)} as {draft.value} from {tables}",
        f"select distinct {columns} from {tables} where not exists (select 1 from {other.item} where {lapsed})",
    )
