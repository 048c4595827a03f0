"""The data can show that a declared clock is wrong."""

import datetime as dt

import pytest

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
    ],
)
def test_doubts(tmp_path, changed, rules):
    report = project(tmp_path, FILES, seeds={"bills": SOUND | changed}).audit(rows=3)
    assert [found.rule for found in report.findings] == rules
