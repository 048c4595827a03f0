"""Small point-in-time cases, each a kind of fault that such joins are prone to."""

import math
import tomllib

import pytest

from featurestore import Error
from tests.support import CASES, project

JOINS = tomllib.loads((CASES / "joins.toml").read_text())["case"]


def answers(root, case):
    files = {
        "seeds/events.csv": case["events"],
        "seeds/requests.csv": case["requests"],
        "events": case["source"],
        "subject": case["feature"],
        "requests": '{{ source(key="id", event_time="as_of", facts="*") }}\n'
        f'select id, {case["request_columns"]} from {{{{ seed("requests") }}}}',
        "answers": '{{ dataset(key="id", features=["subject"]) }}\nselect * from {{ ref("requests") }}',
    }
    return project(root, files).build().to_arrow().sort_by("id").to_pydict()


@pytest.mark.parametrize("case", JOINS, ids=lambda case: case["name"])
def test_case(tmp_path, any_engine, case):
    if "error" in case:
        with pytest.raises(Error, match=f"(?i){case['error']}"):
            answers(tmp_path, case)
        return
    table = answers(tmp_path, case)
    for name, expected in case["expect"].items():
        assert table[name] == [None if math.isnan(value) else value for value in expected]


def timeline(events, source="", feature="", query="select k, seen, known, v from {{ ref('events') }}"):
    return {
        "events": f"k,seen,known,v\n{events}",
        "requests": "id,k,as_of\n1,a,2024-01-10 06:00:00\n",
        "request_columns": "k, as_of",
        "source": f'{{{{ source(event_time="seen", known_at="known", facts="*"{source}) }}}}'
        'from {{ seed("events") }}',
        "feature": f'{{{{ feature(entity="k", event_time="seen", known_at="known"{feature}) }}}} {query}',
    }


EARLIER = "a,2024-01-01 01:00:00,2024-01-01 01:00:00,1\n"
AT_THE_CUTOFF = EARLIER + "a,2024-01-10 06:00:00,2024-01-10 06:00:00,2\n"
BACKDATED = "a,2024-01-05 01:00:00,2024-01-05 01:00:00,1\na,2024-01-02 01:00:00,2024-01-06 01:00:00,2\n"
REVISED = ', key="k", revised=True'


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (timeline(AT_THE_CUTOFF), 1),
        (timeline(AT_THE_CUTOFF, source=", inclusive=True"), 2),
        (timeline(EARLIER, feature=', ttl="221 hours"'), 1),
        (timeline(EARLIER, feature=', ttl="220 hours"'), None),
        (timeline(EARLIER + "a,2024-01-11 01:00:00,2024-01-02 01:00:00,2\n"), 1),
        (timeline(EARLIER * 2), 1),
        (timeline(EARLIER + EARLIER.replace(",1\n", ",5\n") + BACKDATED), 1),
        (timeline(BACKDATED), 1),
        (timeline(BACKDATED, source=REVISED), 2),
        (timeline(BACKDATED, source=REVISED, query="select * from {{ ref('events') }}"), 2),
        (
            timeline(
                BACKDATED,
                source=REVISED,
                query="with kept as (select k, seen, known, v from {{ ref('events') }} where v = 1) from kept",
            ),
            None,
        ),
    ],
    ids=[
        "strict",
        "inclusive",
        "the start of the ttl is in it",
        "past the ttl",
        "announced and yet to happen",
        "a tie between equal values",
        "a tie that no row chooses",
        "not revised",
        "a superseded version is skipped",
        "with a star",
        "superseded by a version that is filtered out",
    ],
)
def test_timeline(tmp_path, any_engine, case, expected):
    assert answers(tmp_path, case)["v"] == [expected]
