"""Generate, judge and replay, a batch at a time. Each batch has a world of its own."""

import random
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import duckdb

from tests.soundness.definition import Definition
from tests.soundness.grammar.kinds import generate
from tests.soundness.judging import judge
from tests.soundness.mutations import mutant
from tests.soundness.oracle import Trial
from tests.soundness.rewinding import OBLIGATIONS, Tables
from tests.soundness.world import World

BATCH = 250
# With the product's own limit, the few proofs that run out of steps take most of the time.
STEPS = 70_000
COUNTS = ("generated", "invalid SQL", "proved", "rejected", "rejected and seen to leak")
FAILURES = ("proved leaks", "compiled mismatches", "crashes")
_SHARE_OF_MUTANTS = 0.3
# Replaying the rejected only shows that the oracle can see a leak, so it gets less of the time.
_PROBES_IF_PROVED, _PROBES_IF_REJECTED = 10, 4
_SENTINEL = re.compile(r"every as_of and matures_at is more than a year before (2[1-9]|[3-9]\d)\d\d-")


class Case(NamedTuple):
    """`result` is one of COUNTS or FAILURES."""

    definition: Definition
    result: str
    detail: str = ""

    def __str__(self):
        return f"== {self.result}\n{self.definition}{self.detail}\n"


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    counterexamples: list = field(default_factory=list)

    def add(self, case):
        implied = {"rejected and seen to leak": "rejected", "proved leaks": "proved", "compiled mismatches": "proved"}
        self.counts.update(filter(None, ["generated", case.result, implied.get(case.result)]))
        if case.result in FAILURES:
            self.counterexamples.append(case)

    def __str__(self):
        return "\n".join(f"{self.counts[name]:>7,}  {name}" for name in (*COUNTS, *FAILURES))


def cases(count, seed, first_batch=0, steps=STEPS):
    """A batch depends only on the seed and its number, so it can be run again alone."""
    for batch, start in enumerate(range(0, count, BATCH), first_batch):
        yield from _batch(min(BATCH, count - start), batch * BATCH, random.Random(f"{seed}/{batch}"), steps)


def _batch(size, first_number, random, steps):
    world = World(random)
    names = [f"d{number}" for number in range(first_number, first_number + size)]
    fresh = size - int(size * _SHARE_OF_MUTANTS)
    with closing(Tables(world)) as tables:
        safe = []
        for case in examine([generate(name, world, random) for name in names[:fresh]], tables, steps):
            safe += [case.definition] * (case.result == "proved")
            yield case
        mutants = [
            (safe and mutant(random.choice(safe), name, random)) or generate(name, world, random)
            for name in names[fresh:]
        ]
        yield from examine(mutants, tables, steps)


def examine(definitions, tables, steps=STEPS):
    rulings = judge(definitions, tables.world, steps)
    return [Case(definition, *_verify(definition, rulings[definition.name], tables)) for definition in definitions]


def _verify(definition, ruling, tables):
    if ruling.crash:
        return "crashes", ruling.crash
    # A rejected definition gets the tidiest data, so that what it is seen to leak is no matter of obligations.
    texts = [text for text in ruling.obligations if not _SENTINEL.match(text)] if ruling.proved else OBLIGATIONS
    obligations = frozenset(OBLIGATIONS[text] for text in texts)
    try:
        trial = Trial(definition, tables, obligations, random.Random(definition.sql))
    except duckdb.Error as error:
        return "invalid SQL", str(error)
    if not ruling.proved:
        leak = trial.find_leak(_PROBES_IF_REJECTED, shuffles=1)
        return ("rejected and seen to leak", leak) if leak else ("rejected", ", ".join(ruling.rules))
    if leak := trial.find_leak(_PROBES_IF_PROVED):
        return "proved leaks", leak
    if definition.kind == "timeline" and "'limits'" in definition.sql:
        # The product changes such a query in order to skip superseded versions, so the law is tried on that too.
        if leak := trial.find_leak(_PROBES_IF_PROVED, compiled=ruling.compiled):
            return "proved leaks", f"{leak}\nwhen compiled to\n{ruling.compiled}"
        if not definition.versioned:
            return "proved", ""
    if mismatch := trial.find_mismatch(ruling.compiled):
        return "compiled mismatches", mismatch
    return "proved", ""
