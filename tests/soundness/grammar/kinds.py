"""One random definition of each kind."""

from dataclasses import replace

from tests.soundness.definition import Definition
from tests.soundness.grammar.assemblies import per_spine_row
from tests.soundness.grammar.bounds import length, passed
from tests.soundness.grammar.datasets import dataset
from tests.soundness.grammar.draft import Draft, Now, all_of
from tests.soundness.grammar.histories import history
from tests.soundness.grammar.parts import one_idea, one_window
from tests.soundness.grammar.spines import belongs, spine
from tests.soundness.grammar.values import condition, number
from tests.soundness.world import DATE, SOURCES, TIMESTAMP

_SOURCES = ["invoices", "invoices", "events", "tickets", "balances", *SOURCES]
_ENTITIES = [*[("customer_id",)] * 7, (), ("invoice_id",), ("customer_id", "kind")]
_INPUTS = [*[()] * 9, ("amount",), ("wanted_at",), ("invoice_id",)]
_MATURITIES = [
    *({"horizon": horizon} for horizon in ("1 day", "2 days", "7 days", "12 hours", "36 hours", "1 month")),
    *({"matures_at": column} for column in ("review_at", "review_on") * 2),
]


def generate(name, world, random):
    kind = random.choices(["feature", "label", "timeline", "dataset"], [10, 4, 2, 4])[0]
    definition = Definition(name, kind, as_of_type=random.choice([DATE, TIMESTAMP, TIMESTAMP]))
    if kind == "dataset":
        return dataset(Draft(definition, random, _SOURCES), world)
    definition = replace(definition, entity=random.choice(_ENTITIES))
    if kind == "timeline":
        return _timeline(definition, random)
    definition = replace(definition, inputs=tuple(set(random.choice(_INPUTS)) - set(definition.entity)))
    if kind == "label":
        event = "ended" if random.random() < 0.1 else None
        definition = replace(
            definition, **random.choice(_MATURITIES), returns_maturity=random.random() < 0.5, event=event
        )
    draft = Draft(definition, random, _SOURCES)
    if definition.event:
        query = _first_ending(draft)
    elif draft.chance(0.45):
        query = draft.pick(one_idea, one_idea, one_window)(draft, spine(draft))
    else:
        query = per_spine_row(draft)
    return replace(definition, sql=draft.with_ctes(query))


def _first_ending(draft):
    rows, row = spine(draft), history(draft)
    end = row.time(draft.pick(row.known_at, *row.outcomes))
    on = all_of(belongs(draft, row, rows), f"{end} >= {rows}.as_of")
    bound = passed(draft, end, rows.now, row.inclusive)
    select = (
        f"select {rows.columns}, min({end}) as ended_at, 'ended' as ended_as from {rows.item} inner join {row.item}"
    )
    having = bound.replace(end.sql, f"min({end})")
    return draft.pick(
        f"{select} on {on} and {bound} group by {rows.columns}",
        f"{select} on {on} group by {rows.columns}, {rows}.matures_at having {having}",
    )


def _timeline(definition, random):
    versioned, ttl = random.random() < 0.1, random.choice([None, None, "2 days", "36 hours", "1 month"])
    definition = replace(definition, ttl=ttl, versioned=versioned)
    draft = Draft(definition, random, [*_SOURCES, "limits", "limits", "tickets"])
    row = draft.source("limits") if versioned else history(draft, draft.pick(0, 0, 1, 1, 2))
    if versioned:
        row = replace(row, outcomes={}, times={name: row.times[name] for name in ("recorded_at", "effective_at")})
    known, value = draft.usually(row.known, *row.fact_times), number(draft, row, Now(row.known))
    if row.outcomes and draft.chance(0.5):
        clock = draft.pick(*row.outcomes)
        stamp, value = row.time(clock), f"{row}.{row.outcomes[draft.usually(clock, *row.outcomes)]}"
        later = f"greatest({stamp}, {row.known})"
        known = draft.pick(stamp, stamp, f"case when {stamp} is not null then {later} end", later)
    if draft.chance(0.4):
        casts = [f"{known}::date", f"{known}::timestamp", f"coalesce({known}, null::timestamp)"]
        known = draft.pick(f"{known} + {length(draft)}", f"{known}::date + 1", *casts)
    columns = [f"{row}.{name} as {name}" for name in (*definition.entity, "id")]
    columns += [f"{draft.pick(*row.fact_times)} as happened", f"{known} as known", f"{value} as {draft.value}"]
    columns += [f"{row}.superseded_at"] * versioned
    where = f" where {condition(draft, row, Now(row.known))}" if draft.chance(0.3) else ""
    return replace(definition, sql=draft.with_ctes(f"select {', '.join(columns)} from {row.item}{where}"))
