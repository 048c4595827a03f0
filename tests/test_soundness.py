"""Proved implies equal, on a few hundred generated definitions. `python -m tests.soundness` is the long run."""

import random
from contextlib import closing

import pytest

from tests.soundness.campaign import Tally, cases
from tests.soundness.definition import SPINE, Definition, call
from tests.soundness.oracle import Trial
from tests.soundness.rewinding import Tables
from tests.soundness.world import World


@pytest.fixture(scope="module")
def tally():
    tally = Tally()
    for case in cases(count=200, seed=1):
        tally.add(case)
    return tally


@pytest.fixture(scope="module")
def tables():
    with closing(Tables(World(random.Random(1)))) as tables:
        yield tables


@pytest.mark.parametrize("failure", ["proved leaks", "compiled mismatches", "crashes"])
def test_there_are_no(tally, failure):
    found = [str(case) for case in tally.counterexamples if case.result == failure]
    assert not found, "\n".join(found)


def test_most_definitions_run_and_many_are_proved(tally):
    counts = tally.counts
    assert counts["invalid SQL"] <= counts["generated"] / 10, tally
    assert counts["proved"] >= counts["generated"] / 4, tally


def test_the_oracle_sees_many_of_the_rejected_leak(tally):
    assert tally.counts["rejected"] >= tally.counts["generated"] / 10, tally
    assert tally.counts["rejected and seen to leak"] >= tally.counts["rejected"] / 4, tally


def _count(kind, source, bound, **header):
    sql = (
        f"select s.as_of, count(t.id) as n from {SPINE} as s left join {call('ref', source)} as t on {bound} group by 1"
    )
    return Definition("n", kind, sql, **header)


def _at_issue(rest):
    sql = f"select id as row_id, issued_at as as_of, amount from {call('ref', 'invoices')} as t {rest}"
    return Definition("n", "dataset", sql, anchors=(("invoices", "issued_at"),))


@pytest.mark.parametrize(
    ("definition", "leaks"),
    [
        (_count("feature", "invoices", "t.issued_at < s.as_of"), False),
        (_count("feature", "invoices", "t.issued_at <= s.as_of"), True),
        (_count("feature", "invoices", "t.issued_at < s.as_of and t.paid_at is null"), True),
        (_count("feature", "balances", "t.taken_at <= s.as_of"), False),
        (_count("feature", "tickets", "t.opened_on < s.as_of::date"), False),
        (_count("feature", "tickets", "t.opened_on < s.as_of"), True),
        (_count("feature", "events", "t.occurred_at < s.as_of"), True),
        (_count("label", "invoices", "t.issued_at <= s.matures_at", horizon="1 day"), False),
        (_count("label", "invoices", "t.issued_at <= s.matures_at + interval 1 day", horizon="1 day"), True),
        (_at_issue("where amount > 1"), False),
        (_at_issue("where paid_at is not null"), True),
        (_at_issue("where paid_at is null"), True),
    ],
    ids=lambda value: value.sql.rpartition(" as t ")[2] if isinstance(value, Definition) else None,
)
def test_the_oracle_on_known_cases(tables, definition, leaks):
    trial = Trial(definition, tables, frozenset(), random.Random(1))
    assert bool(trial.find_leak(most_probes=20)) == leaks
