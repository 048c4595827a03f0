"""A definition while it is being written: its dice, its names and its CTEs."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tests.soundness.definition import call
from tests.soundness.world import SOURCES


class Time(NamedTuple):
    sql: str
    type: str

    def __str__(self):
        return self.sql


class Now(NamedTuple):
    """The time that an expression may know of. A label knows `through` it."""

    time: Time
    through: bool = False


@dataclass(frozen=True)
class History:
    """A relation with the columns that every source has, whose rows should be known from `known_at`."""

    table: str
    known_at: str
    times: dict
    """The type of each time column."""
    outcomes: dict = field(default_factory=dict)
    """Each outcome's clock, and a number that may be read once it has passed."""
    inclusive: bool = False
    alias: str = ""

    def __str__(self):
        return self.alias

    @property
    def item(self):
        return f"{self.table} as {self.alias}"

    @property
    def known(self):
        return self.time(self.known_at)

    @property
    def fact_times(self):
        return [self.time(name) for name in self.times if name not in self.outcomes]

    def time(self, name):
        return Time(f"{self.alias}.{name}", self.times[name])


class Draft:
    def __init__(self, definition, random, sources):
        self.definition, self.random, self.sources = definition, random, sources
        self.value = f"{definition.name}_value"
        self._carelessness = random.choice([0, 0.05, 0.1, 0.25])
        self._ctes, self._names = [], 0

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, share):
        return self.random.random() < share

    def slips(self):
        """Whether to make a choice that is likely to leak."""
        return self.chance(self._carelessness)

    def usually(self, safe, *risky):
        return self.pick(*risky) if self.slips() else safe

    def name(self, letter):
        self._names += 1
        return f"{letter}{self._names}"

    def relation(self, query):
        """The query as something to put in FROM: a subquery or a CTE."""
        return f"({query})" if self.chance(0.3) else self.cte(query)

    def cte(self, query):
        name = self.name("cte")
        self._ctes.append(f"{name} as {self.pick('', '', '', 'materialized ', 'not materialized ')}({query})")
        return name

    def with_ctes(self, query):
        """The query, after those CTEs that it reads. Options that were written and not picked leave others behind."""
        used = []
        for cte in reversed(self._ctes):
            if re.search(rf"\b{cte.split()[0]}\b", " ".join([query, *used])):
                used.insert(0, cte)
        return "with " + ",\n".join(used) + f"\n{query}" if used else query

    def aliased(self, history):
        return replace(history, alias=self.name("t"))

    def source(self, name=None):
        source = SOURCES[name or self.pick(*self.sources)]
        times = {name: type for name, type in source.columns.items() if type == source.time_type}
        outcomes = {clock: source.outcomes.get(clock, "amount") for clock in source.outcome_clocks}
        known_at = source.known_at or source.other_time
        return self.aliased(History(call("ref", source.name), known_at, times, outcomes, source.inclusive))


def all_of(*conditions):
    return " and ".join(filter(None, conditions)) or "true"


def listed(alias, columns):
    return ", ".join(f"{alias}.{column}" for column in columns)
