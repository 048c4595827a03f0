"""A small world, crowded around the instants at which it will be rewound."""

import datetime as dt
from dataclasses import dataclass, field

DATE, TIMESTAMP = "DATE", "TIMESTAMP"
TICK, HOUR, DAY = dt.timedelta(microseconds=1), dt.timedelta(hours=1), dt.timedelta(days=1)
POSTING_DELAY = 36 * HOUR

# Every source has these, so that any one can stand in for another.
COMMON_COLUMNS = {
    "id": "INTEGER",
    "customer_id": "INTEGER",
    "invoice_id": "INTEGER",
    "amount": "INTEGER",
    "kind": "VARCHAR",
}


@dataclass(frozen=True)
class Source:
    name: str
    known_at: str | None
    other_time: str
    """A time that is known with the row, and may lie on either side of `known_at`."""
    outcomes: dict = field(default_factory=dict)
    """Each outcome's clock, and the number that is filled in then."""
    time_type: str = TIMESTAMP
    key: str = "id"
    loaded_late: bool = False
    """Whether `other_time` is the event time."""
    inclusive: bool = False
    revised: bool = False

    @property
    def outcome_clocks(self):
        return [*self.outcomes, *["superseded_at"] * self.revised]

    @property
    def columns(self):
        times = filter(None, [self.known_at, self.other_time, *self.outcome_clocks])
        return COMMON_COLUMNS | dict.fromkeys(times, self.time_type) | dict.fromkeys(self.outcomes.values(), "INTEGER")


SOURCES = {
    source.name: source
    for source in [
        Source("invoices", "issued_at", "due_at", {"paid_at": "days_late", "disputed_at": "refund"}),
        Source("events", "loaded_at", "occurred_at", {"reviewed_at": "score"}, loaded_late=True),
        Source("tickets", "opened_on", "promised_on", {"closed_on": "rating"}, DATE),
        Source("balances", "taken_at", "expires_at", {"audited_at": "correction"}, inclusive=True),
        Source("limits", "recorded_at", "effective_at", key="customer_id", loaded_late=True, revised=True),
        Source("customers", "created_at", "renews_at", {"churned_at": "exit_fee"}, key="customer_id"),
        Source("shipments", "posted_at", "shipped_at", loaded_late=True),
        Source("plans", None, "launched_at", key="customer_id"),
    ]
}
REQUEST_COLUMNS = COMMON_COLUMNS | {
    "asked_at": TIMESTAMP,
    "asked_on": DATE,
    "wanted_at": TIMESTAMP,
    "review_at": TIMESTAMP,
    "review_on": DATE,
}

# Ends of weeks, months, quarters and a year, and days that adding a month clips.
PIVOTS = ["2024-01-01", "2024-01-31", "2024-02-29", "2024-03-01", "2024-03-30", "2024-04-01", "2024-05-31"]
_TIMES_OF_DAY = [0 * HOUR, TICK, 10 * HOUR, 10.5 * HOUR, 12 * HOUR, 23 * HOUR, DAY - TICK]
_DISTANCES = [TICK, TICK, HOUR / 2, HOUR, 12 * HOUR, POSTING_DELAY, *(n * DAY for n in (1, 1, 2, 3, 7, 29, 31))]
_REGULARS, _ONLY_IN_THE_FUTURE, _WITH_NO_ROWS = [1, 1, 1, 2, 2, 3], 4, 5


class World:
    """`rows` has each source's rows as dicts. Spines are made from `requests`, which fall on `instants`."""

    def __init__(self, random):
        self._random = random
        self.pivot = dt.datetime.fromisoformat(random.choice(PIVOTS))
        days = [self.pivot + n * DAY for n in (random.choice([-7, -2, -1]), 0, 0, random.choice([1, 2, 7]))]
        times = [0 * HOUR, *random.sample(_TIMES_OF_DAY[1:], 3)]
        random.shuffle(times)
        self.instants = sorted(day + time for day, time in zip(days, times, strict=True))
        self.rows = {name: self._rows(source, 100 * n) for n, (name, source) in enumerate(SOURCES.items())}
        self.requests = self._requests()

    def _stamp(self):
        random, instant = self._random, self._random.choice(self.instants)
        near = random.choice([instant, instant, midnight(instant)])
        return near + random.choice([-1, -1, -1, 0, 0, 1, 1]) * random.choice(_DISTANCES)

    def _stamp_from(self, start):
        return next((stamp for stamp in (self._stamp() for _ in range(4)) if stamp >= start), start)

    def _or_null(self, value, share=0.1):
        return None if self._random.random() < share else value

    def _facts(self, id, customer):
        random = self._random
        return {
            "id": id,
            "customer_id": customer,
            "invoice_id": self._or_null(random.randrange(10)),
            "amount": self._or_null(random.choice([-3, 0, 1, 2, 5, 5, 8, 13, 40])),
            "kind": self._or_null(random.choice("aab")),
        }

    def _rows(self, source, first_id):
        if source.key == "customer_id" and not source.revised:
            customers = [1, 2, 3, _ONLY_IN_THE_FUTURE, 6, 7]
        else:
            nameless = [] if source.revised else [None, None]
            customers = [*self._random.choices(_REGULARS, k=22), *[_ONLY_IN_THE_FUTURE] * 2, *nameless]
        self._random.shuffle(customers)
        stamps = [
            self._stamp_from(self.instants[-1]) if who == _ONLY_IN_THE_FUTURE else self._stamp() for who in customers
        ]
        # A tie at the cutoff is the commonest leak, so it is not left to chance.
        for place, instant in zip(
            [n for n, who in enumerate(customers) if who == 1], self.instants[1::2], strict=False
        ):
            stamps[place] = instant
        rows = [self._row(source, first_id + n, customer, stamps[n]) for n, customer in enumerate(customers)]
        return _as_versions(rows, source) if source.revised else rows

    def _row(self, source, id, customer, known):
        row = self._facts(id, customer)
        row[source.other_time] = self._stamp() if source.loaded_late else self._or_null(self._stamp())
        if source.name == "shipments":
            row[source.other_time] = known - POSTING_DELAY
        if source.known_at:
            row[source.known_at] = known
        for clock, number in source.outcomes.items():
            # A few come before their row, to catch a proof that needs an obligation and does not return it.
            stamp = self._stamp() if self._random.random() < 0.25 else self._stamp_from(known)
            row[clock] = self._or_null(stamp, 0.3)
            row[number] = self._or_null(self._random.randrange(-2, 9), 0.1 if row[clock] else 0.7)
        dates = [name for name, type in source.columns.items() if type == DATE]
        return row | {name: row[name] and row[name].date() for name in dates}

    def _requests(self):
        random = self._random
        # Some share an entity, some an instant, and two differ only in their inputs and their maturity.
        first, second, third, last = self.instants
        chosen = [(1, first), (1, second), (1, second), (1, last), (2, second), (2, third)]
        chosen += [
            (customer, random.choice(self.instants)) for customer in (3, _ONLY_IN_THE_FUTURE, _WITH_NO_ROWS, None)
        ]
        requests = []
        for id, (customer, instant) in enumerate(chosen):
            review = self._stamp_from(instant)
            times = {"asked_at": instant, "asked_on": instant.date(), "review_at": review, "review_on": review.date()}
            requests.append(self._facts(id, customer) | times | {"wanted_at": self._or_null(self._stamp())})
        return requests


def _as_versions(rows, source):
    versions = list({(row[source.key], row[source.known_at]): row for row in rows}.values())
    for row in versions:
        stamps = [other[source.known_at] for other in versions if other[source.key] == row[source.key]]
        row["superseded_at"] = min((stamp for stamp in stamps if stamp > row[source.known_at]), default=None)
    return versions


def midnight(time):
    return dt.datetime(time.year, time.month, time.day)


def as_instant(time):
    return time if isinstance(time, dt.datetime) else midnight(time)
