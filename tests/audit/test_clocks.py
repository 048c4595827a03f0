"""The data can show that a declared clock is wrong."""

import datetime as dt

import pytest

from featurestore.snapshots import rows
from featurestore.snapshots.calendar import split_sql
from tests.support import project

DAYS = [dt.date(2024, 1, 1) + dt.timedelta(days=n) for n in range(120)]
PAID = [day + dt.timedelta(days=n % 7) if n % 3 else None for n, day in enumerate(DAYS)]
SOUND = {
    "id": range(120),
    "issued": DAYS,
    "paid": PAID,
    "fact": [n % 4 for n in range(120)],
    "fee": [n % 5 if day else 0 for n, day in enumerate(PAID)],
}
FILES = {
    "bills": """
        {{ source(key="id", event_time="issued", facts=["fact"], outcomes={"paid": ["fee"]}) }}
        select * from {{ seed("bills") }}
    """,
    "quick": """
        {{ label(entity="id", horizon="2 days") }}
        select s.id, s.as_of, b.id is not null as quick
        from {{ spine() }} s left join {{ ref("bills") }} b
            on b.id = s.id and b.issued <= s.matures_at and b.paid <= s.matures_at
    """,
    "rows": """
        {{ dataset(key="id", labels=["quick"], data_through="2024-04-29") }}
        select id, fact, issued as as_of from {{ ref("bills") }}
    """,
}


@pytest.mark.parametrize(
    ("changed", "rules"),
    [
        ({}, []),
        ({"fee": range(120)}, ["outcome-without-clock"]),
        ({"paid": [dt.date(2023, 1, 1), *PAID[1:]]}, ["outcome-before-event"]),
        ({"fact": [day and n for n, day in enumerate(PAID)]}, ["fact-follows-outcome"]),
        ({"fact": ["paid" if day else "open" for day in PAID]}, ["fact-follows-outcome"]),
        ({"fact": [100 + n * (1 if day and n % 7 < 3 else -0.5) for n, day in enumerate(PAID)]}, ["label-giveaway"]),
        ({"fact": ["prompt" if day and n % 7 < 3 else "slow" for n, day in enumerate(PAID)]}, ["label-giveaway"]),
    ],
)
def test_doubts(tmp_path, changed, rules):
    report = project(tmp_path, FILES, seeds={"bills": SOUND | changed}).audit(rows=3)
    assert [found.rule for found in report.findings] == rules


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"paid": [day or dt.date(2024, 6, 1) for day in PAID]}, None),
        ({"fact": [9, *SOUND["fact"][1:]]}, "the values of `fact` differ"),
        ({"issued": [dt.date(2024, 6, 1), *DAYS[1:]]}, "it had 120 rows by then, and now has 119"),
    ],
)
def test_a_later_extract_that_restates_the_past(tmp_path, changed, words):
    project(tmp_path, FILES, seeds={"bills": SOUND}).build()
    findings = project(tmp_path, FILES, seeds={"bills": SOUND | changed}).audit(rows=3).findings
    restated = [found.message.rpartition(": ")[2] for found in findings if found.rule == "restated"]
    assert restated == ([f"{words}."] if words else [])


def test_a_group_in_two_splits(tmp_path, monkeypatch):
    splits = 'group="fact", splits={"train": ["2024-01-01", "2024-02-29"], "test": ["2024-03-01", "2024-04-29"]}, key='
    store = project(tmp_path, FILES | {"rows": FILES["rows"].replace("key=", splits)}, seeds={"bills": SOUND})
    assert store.audit(rows=3).passed
    monkeypatch.setattr(rows, "split_sql", lambda header: split_sql(header.model_copy(update={"group": ()})))
    assert [found.rule for found in store.audit(rows=3).findings] == ["group-in-two-splits"]
