"""The spine as a query sees it, and the conditions that tie other rows to it."""

from dataclasses import dataclass, replace

from tests.soundness.definition import SPINE
from tests.soundness.grammar.bounds import is_known, is_recent
from tests.soundness.grammar.draft import Now, Time, all_of, listed
from tests.soundness.grammar.values import condition


@dataclass(frozen=True)
class Spine:
    table: str
    alias: str
    keys: tuple
    now: Now

    def __str__(self):
        return self.alias

    @property
    def item(self):
        return f"{self.table} as {self.alias}"

    @property
    def columns(self):
        return listed(self.alias, self.keys)

    def narrowed(self, draft, keys):
        """Distinct over fewer columns, if its time is among them."""
        clock = self.now.time.sql.partition(".")[2]
        if clock not in keys:
            return None
        table = draft.relation(f"select distinct {listed(self, keys)} from {self.item}")
        alias = draft.name("s")
        now = self.now._replace(time=self.now.time._replace(sql=f"{alias}.{clock}"))
        return replace(self, table=table, alias=alias, keys=keys, now=now)


def spine(draft):
    definition, alias = draft.definition, draft.name("s")
    now = Now(Time(f"{alias}.as_of", definition.as_of_type))
    if definition.kind == "label":
        now = Now(Time(f"{alias}.matures_at", definition.maturity_type), through=True)
        if definition.horizon and draft.chance(0.25):
            horizon = draft.usually(definition.horizon, "30 days", "1 month", "2 days")
            now = Now(Time(f"({alias}.as_of + interval '{horizon}')::{now.time.type}", now.time.type), through=True)
    if "wanted_at" in definition.inputs and draft.chance(0.3):
        wanted = draft.usually(f"least({alias}.wanted_at, {now.time})", f"{alias}.wanted_at")
        now = Now(Time(wanted, "TIMESTAMP"))
    table = SPINE
    if draft.chance(0.05):
        table = draft.relation(f"select * from {SPINE}{draft.usually('', ' order by all limit 4')}")
    return Spine(table, alias, definition.keys, now)


def belongs(draft, row, spine):
    """That the row is about the spine row's entity."""
    shared = [key for key in spine.keys if key in ("customer_id", "invoice_id", "kind")][: draft.pick(1, 1, 2)]
    equals = draft.pick(*["="] * 7, "is not distinct from")
    return all_of(*(f"{row}.{key} {equals} {spine}.{key}" for key in shared))


def wanted(draft, row, spine):
    """The conditions that a row is known, and perhaps that it is recent or of some sort."""
    conditions = [None if draft.slips() and draft.chance(0.3) else is_known(draft, row, spine.now)]
    if spine.now.through and draft.chance(0.5):
        conditions.append(f"{row.known} >= {spine}.as_of")
    elif draft.chance(0.2):
        conditions.append(is_recent(draft, row, f"{spine}.as_of"))
    if draft.chance(0.3):
        conditions.append(condition(draft, row, spine.now))
    if "amount" in spine.keys and draft.chance(0.5):
        conditions.append(f"{row}.amount <= {spine}.amount")
    return all_of(*conditions)


def visible(draft, row, spine):
    return all_of(belongs(draft, row, spine), wanted(draft, row, spine))


def some_keys(draft, keys):
    """All the keys, unless the draft slips."""
    dropped = draft.usually(None, *keys) if len(keys) > 1 else None
    return [key for key in keys if key != dropped]


def on_keys(draft, left, right, keys):
    equals = draft.pick("=", "=", "is not distinct from")
    return all_of(*(f"{right}.{key} {equals} {left}.{key}" for key in some_keys(draft, keys)))
