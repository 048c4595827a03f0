"""`init --from`, the catalogue, and notebooks."""

import datetime as dt
import random

import pandas as pd
import pytest

from featurestore import Error, Project
from tests.support import run, write

HOSTILE = "<script>alert(1)</script>"


def orders(zone_of_day=False):
    chance, rows = random.Random(0), []
    for number in range(400):
        placed = dt.datetime(2024, 1, 1) + dt.timedelta(days=number // 2, hours=chance.randrange(24) * zone_of_day)
        wait = chance.randrange(1, 20) if number % 9 else None
        rows.append(
            {
                "OrderNumber": number,
                "Customer ID": f"C{chance.randrange(30)}",
                "Created": placed,
                "Shipped Date": wait and placed.date() + dt.timedelta(wait),
                "Amount": round(chance.uniform(5, 90), 2),
                "carrier": wait and "post",
                "slowness": wait or 10,
                "Status": "sent" if wait else "open",
                "colour {{ 1 / 0 }}\n--": chance.choice(["red", "blue"]),
                "group": 1,
            }
        )
    return pd.DataFrame(rows)


@pytest.mark.parametrize("times_of_day", [False, True])
@pytest.mark.parametrize("without", [[], ["OrderNumber"], ["Customer ID"], ["Shipped Date"]])
def test_a_draft_builds_and_reads_nothing_doubtful(tmp_path, times_of_day, without):
    orders(times_of_day).drop(columns=without).to_csv(tmp_path / "My Orders.csv", index=False)
    store = Project.init(tmp_path / "new", data=tmp_path / "My Orders.csv")
    assert not store.lint().findings
    snapshot = store.build()
    assert len(snapshot) == 400
    assert not {"slowness", "status", "carrier"} & set(snapshot.predictors)
    assert bool(snapshot.manifest["labels"]) == (without != ["Shipped Date"])


def test_a_draft_finds_the_clocks_and_says_what_it_doubts(tmp_path):
    orders().to_parquet(tmp_path / "orders.parquet")
    printed = run(tmp_path, "init", "--from", tmp_path / "orders.parquet").stdout
    for words in (
        'key="order_number"',
        'event_time="created"',
        'facts=["customer_id", "amount"]',
        'outcomes={"shipped_date": ["carrier"]}',
        "slowness: it goes with shipped_date",
        "status: its name suggests",
    ):
        assert words in printed


def test_a_draft_asks_what_it_cannot_tell_and_writes_nothing(tmp_path):
    data = write(tmp_path, {"a.csv": "id,day\n1,01/02/2024\n2,03/02/2024\n", "b.csv": "id\n1\n"}) / "a.csv"
    with pytest.raises(Error, match=r"a\.csv.*dateformat.*--option"):
        Project.init(tmp_path / "new", data=data)
    with pytest.raises(Error, match=r"b\.csv: no column has a date"):
        Project.init(tmp_path / "new", data=tmp_path / "b.csv")
    assert not (tmp_path / "new").exists()
    assert run(tmp_path / "new", "init", "--from", data, "--option", "dateformat=%d/%m/%Y").exit_code == 0
    assert Project(tmp_path / "new").build().to_arrow()["as_of"][1].as_py() == dt.date(2024, 2, 3)


@pytest.fixture
def leaky(tmp_path):
    path = Project.init(tmp_path).path / "sql/features/customer_history.sql"
    path.write_text(f"-- {HOSTILE}\n" + path.read_text().replace("and i.paid_date < s.as_of", ""))
    return Project(
        write(tmp_path, {"broken": "{{ nonsense", "loop": "{{ feature(entity=[]) }} from {{ ref('loop') }}"})
    )


def test_the_catalogue_has_descriptions_clocks_verdicts_and_lineage(leaky):
    page = leaky.docs().read_text(encoding="utf-8")
    assert HOSTILE not in page
    for words in (
        "&lt;script&gt;",
        '<span class="rejected">rejected</span>',
        '<td>days_late<td class="text">bigint<td class="text">paid_date',
        'Read by <a href="#customer_history">',
        "outcome-read-early",
    ):
        assert words in page


def test_findings_and_snapshots_display_in_a_notebook(leaky, tmp_path):
    assert "sql/features/customer_history.sql:" in leaky.lint()._repr_html_()
    assert "replays as" in leaky.audit("late_payment", rows=5)._repr_html_()
    rows = f"{{{{ dataset() }}}} select date '2024-01-01' as as_of, '{HOSTILE}' as x"
    shown = Project(write(tmp_path / "other", {"rows": rows})).build()._repr_html_()
    assert "&lt;script&gt;" in shown
    assert HOSTILE not in shown
