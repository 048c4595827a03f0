"""A generated definition: what the oracle needs to know of it, and the file that the product reads."""

from dataclasses import dataclass

from tests.soundness.world import DATE, TIMESTAMP


@dataclass(frozen=True)
class Definition:
    name: str
    kind: str
    """feature, timeline, label or dataset."""
    sql: str = ""
    as_of_type: str = TIMESTAMP
    entity: tuple = ()
    inputs: tuple = ()
    # Labels
    horizon: str | None = None
    matures_at: str | None = None
    returns_maturity: bool = False
    event: str | None = None
    # Timelines, whose columns are always called happened, known and id
    ttl: str | None = None
    versioned: bool = False
    """Whether it returns `superseded_at`, without which the oracle cannot tell which versions to skip."""
    # Datasets
    anchors: tuple = ()
    """Each (source, clock) that supplies as_of. The query returns that row's id as `row_id`."""
    mutation: str | None = None

    @property
    def keys(self):
        """The spine columns that the query returns."""
        return (*self.entity, "as_of", *self.inputs, *["matures_at"] * self.returns_maturity)

    @property
    def maturity_type(self):
        if self.matures_at:
            return DATE if self.matures_at.endswith("_on") else TIMESTAMP
        return TIMESTAMP if "hour" in self.horizon else self.as_of_type

    @property
    def text(self):
        arguments = {"entity": list(self.entity)} if self.kind != "dataset" else {}
        if self.kind == "timeline":
            arguments |= {"event_time": "happened", "known_at": "known", "tie_break": "id"}
        arguments |= {"inputs": list(self.inputs)} if self.inputs else {}
        options = ("horizon", "matures_at", "event", "ttl")
        arguments |= {name: getattr(self, name) for name in options if getattr(self, name)}
        return f"{call('feature' if self.kind == 'timeline' else self.kind, **arguments)}\n{self.sql}\n"

    def __str__(self):
        notes = [self.name, *[f"for a {self.as_of_type} as_of"] * (self.kind != "dataset"), self.mutation]
        return f"-- {', '.join(filter(None, notes))}\n{self.text}"


def call(function, *values, **arguments):
    """A template call."""
    words = [*map(repr, values), *(f"{name}={value!r}" for name, value in arguments.items())]
    return "{{ " + f"{function}({', '.join(words)})" + " }}"


SPINE = call("spine")

# For generated definitions to read. Each has one value, which bears the feature's name.
SHARED_FEATURES = {
    feature.name: feature
    for feature in [
        Definition(
            "billed",
            "feature",
            f"select s.customer_id, s.as_of, sum(i.amount) as billed from {SPINE} as s "
            f"join {call('ref', 'invoices')} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of "
            "group by all",
            entity=("customer_id",),
        ),
        Definition(
            "last_event",
            "timeline",
            "select customer_id, id, occurred_at as happened, loaded_at as known, amount as last_event "
            f"from {call('ref', 'events')}",
            entity=("customer_id",),
        ),
        Definition(
            "traffic",
            "feature",
            f"select s.as_of, count(e.id) as traffic from {SPINE} as s "
            f"left join {call('ref', 'events')} as e on e.loaded_at < s.as_of group by all",
        ),
    ]
}
