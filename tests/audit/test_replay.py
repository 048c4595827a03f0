"""The audit finds leaks by experiment, and says which rows are behind them."""

import datetime as dt
import json
from xml.etree import ElementTree

import pyarrow as pa
import pytest

from featurestore import Error
from featurestore.sweep import kernels
from tests.support import CASES, on_requests, project, run, world

FILES = {
    "seeds/bills.csv": """
        id,who,issued,paid,late
        A,17,2024-01-01,2024-03-15,1
        B,17,2024-02-01,2024-02-10,0
        C,17,2024-04-01,,
        D,<b>,2024-01-01,2024-01-20,0
        E,<b>,2024-01-01,2024-01-25,1
        F,<b>,2024-01-22,,
    """.rstrip(),
    "bills": """
        {{ source(key="id", event_time="issued", facts=["who"], outcomes={"paid": ["late"]}) }}
        select * from {{ seed("bills", types={"who": "varchar"}) }}
    """,
    "rows": """
        {{ dataset(key="id", features=["history"]) }}
        select id, who, issued as as_of from {{ ref("bills") }}
    """,
}


def history(value="avg(b.late)", bound="b.paid < s.as_of"):
    return {
        "history": f"""
            {{{{ feature(entity="who") }}}}
            select s.who, s.as_of, {value} as rate
            from {{{{ spine() }}}} s left join {{{{ ref("bills") }}}} b on b.who = s.who and {bound}
            group by s.who, s.as_of
        """
    }


LEAKY = history(bound="b.issued < s.as_of")


def audited(report, name="history"):
    return next(entry for entry in report.definitions if entry.name == name)


def test_a_safe_feature_is_clean_on_every_row(tmp_path, either_way):
    report = project(tmp_path, FILES | history()).audit()
    assert report.verdicts == {"bills": "unchecked", "history": "clean", "rows": "clean"}
    assert (audited(report).rows_tested, audited(report).rows, report.passed) == (5, 5, True)


def test_a_witness_names_the_row_that_was_not_yet_known(tmp_path):
    report = project(tmp_path, FILES | LEAKY).audit()
    assert not report.passed
    assert (
        "rate for who 17 at 2024-02-01 is 1, but replays as NULL. "
        "It uses what was not yet known: bills id A, who 17, with paid 2024-03-15, 43 days later."
    ) in map(str, audited(report).witnesses)


@pytest.mark.parametrize(
    ("feature", "verdict"),
    [
        (history("any_value(current_date - s.as_of)"), "leaks"),
        (history("any_value(age(s.as_of))"), "leaks"),
        (history("first(b.id)", "b.issued < s.as_of"), "unstable"),
        (history("random()"), "unstable"),
        (history("max(b.missing)"), "unchecked"),
        (history("max(b.id::int)"), "unchecked"),
        (history(bound="b.issued < s.as_of -- noqa: outcome-read-early for a test\n", value="0"), "clean"),
    ],
)
def test_verdicts(tmp_path, feature, verdict):
    assert project(tmp_path, FILES | feature).audit().verdicts["history"] == verdict


def test_a_feature_is_clean_only_if_some_row_was_tested(tmp_path):
    store = project(tmp_path, FILES | history() | {"none": FILES["rows"] + "where false"})
    assert (store.audit("none").verdicts["history"], store.audit().verdicts["history"]) == ("unchecked", "clean")


def test_a_broken_sweep_is_caught(tmp_path, monkeypatch, use_sweep):
    use_sweep()
    search = kernels.search
    monkeypatch.setattr(kernels, "search", lambda *args: search(*args[:-1], args[-1] + 1))
    store = project(tmp_path, FILES | history("count(b.id)", "b.issued < s.as_of"))
    assert store.lint().verdicts["history"] == "proved"
    assert audited(store.audit()).witnesses[0].cause == "The full run does not give what the SQL as written gives"


def test_one_tie_among_thousands_of_rows_is_found(tmp_path):
    start, count = dt.datetime(2024, 1, 1), 6000
    issued = [start + dt.timedelta(minutes=n) for n in range(count)]
    paid = [time + dt.timedelta(minutes=500, seconds=30 * (n != 3000)) for n, time in enumerate(issued)]
    bills = pa.table({"id": range(count), "who": [n % 100 for n in range(count)], "issued": issued, "paid": paid})
    seeds = {"bills": bills.append_column("late", pa.array([1] * count))}
    report = project(tmp_path, FILES | history("count(b.id)", "b.paid <= s.as_of"), seeds=seeds).audit(rows=30)
    assert [witness.source_rows[0].row["id"] for witness in audited(report).witnesses] == ["3000"]


def test_what_would_stop_a_build_is_a_finding_and_the_rest_is_replayed(tmp_path):
    repeated = {"seeds/bills.csv": FILES["seeds/bills.csv"] + "\n        A,17,2024-05-01,,"}
    report = project(tmp_path, FILES | history() | repeated).audit()
    assert [(found.rule, found.definition) for found in report.findings] == [("stops-build", "bills")]
    assert (report.verdicts["history"], report.passed) == ("clean", False)


NEED_OTHER_ROWS = {"distinct_versions_counted", "previous_month_in_any_year", "sum_else_zero_over_unbounded_join"}


@pytest.mark.slow
def test_the_cases_of_the_world(tmp_path):
    every = [path for path in sorted(CASES.glob("leaks/*/*/*.sql")) if path.stem not in NEED_OTHER_ROWS]
    paths = [path for path in every if path.parent.name == "datasets"][::2] + every[::25]
    files = {path.stem: path.read_text() for path in paths}
    for kind in ("features", "labels"):
        names = [path.stem for path in paths if path.parent.name == kind]
        files |= {f"use_{name}": on_requests(name, kind) + " where customer_id > 0" for name in names}
    verdicts = world(tmp_path, files).audit().verdicts
    expected = {path.stem: "leaks" if path.parts[-3] == "leaky" else "clean" for path in paths}
    assert {name: verdicts[name] for name in expected} == expected


def test_formats(tmp_path):
    project(tmp_path, FILES | LEAKY)
    outputs = {
        name: run(tmp_path, "audit", "--output-format", name) for name in ("text", "json", "junit", "sarif", "html")
    }
    assert {output.exit_code for output in outputs.values()} == {1}
    assert "leaks      history  replayed 5 of 5 rows" in outputs["text"].stdout
    assert {"name": "history", "verdict": "leaks"}.items() <= json.loads(outputs["json"].stdout)["definitions"][
        1
    ].items()
    assert [case.get("name") for case in ElementTree.fromstring(outputs["junit"].stdout).findall("*[failure]")] == [
        "history"
    ]
    assert "leaks" in {result["ruleId"] for result in json.loads(outputs["sarif"].stdout)["runs"][0]["results"]}
    assert (
        "<svg" in outputs["html"].stdout
        and "&lt;b&gt;" in outputs["html"].stdout
        and "<b>" not in outputs["html"].stdout
    )


@pytest.mark.parametrize(("rate", "verdict"), [("", "clean"), ("1.0", "leaks")])
def test_a_table_made_elsewhere(tmp_path, rate, verdict):
    store, table = project(tmp_path / "project", FILES | history()), tmp_path / "theirs [1].csv"
    table.write_text(f"who,cutoff,Rate,other\n17,2024-02-01,{rate},1\n17,2024-04-01,0.5,2\n<b>,2024-01-22,0.0,2\n")
    report = store.audit(table=table, columns={"cutoff": "as_of"})
    assert (report.verdicts["history"], report.unchecked_columns) == (verdict, ["other"])
    with pytest.raises(Error, match="no column `as_of`"):
        store.audit(table=table)


def test_a_table_that_gives_one_row_two_values(tmp_path):
    table = {"who": ["17", "17"], "as_of": [dt.date(2024, 4, 1)] * 2, "rate": [0.5, 0.9]}
    assert project(tmp_path, FILES | history()).audit(table=table).verdicts["history"] == "leaks"


def test_explain(tmp_path):
    store = project(tmp_path, FILES | history())
    explanation = store.explain("rows", "rate", {"id": "F"})
    (evidence,) = explanation.sources
    assert explanation.value == "0"
    assert [[row["id"] for row in rows] for rows in (evidence.used, evidence.withheld)] == [["D"], ["E", "F"]]
    assert "rate is 0 for who <b>" in run(tmp_path, "explain", "rows", "rate", "--key", "id=F").stdout
    with pytest.raises(Error, match="3 rows of `rows` have that key"):
        store.explain("rows", "rate", {"who": "17"})
    (counting,) = project(tmp_path, FILES | history("count(b.id)")).explain("rows", "rate", {"id": "F"}).sources
    assert "late" in evidence.used[0] and "late" not in counting.used[0]


def test_diff(tmp_path):
    before = project(tmp_path, FILES | history()).build()
    later = {"seeds/bills.csv": FILES["seeds/bills.csv"] + "\n        G,17,2024-05-01,,"}
    store = project(tmp_path, later | history("max(b.late)::double"))
    difference = store.diff(before.id, store.build().id)
    assert (difference.definitions, list(difference.inputs.values())) == ({"history": "changed"}, ["changed"])
    assert (difference.rows_kept, difference.rows_added, difference.rows_removed) == (6, 1, 0)
    assert difference.values_changed == {"rate": 1}
    assert "6 kept, 0 added, 1 removed" in run(tmp_path, "diff", "rows", before.id).stdout


def test_a_witness_passes_over_a_row_that_the_join_leaves_out(tmp_path):
    bills = "id,who,issued,paid,late\nA,1,2024-01-01,2024-02-01,1\nB,1,2024-01-01,2024-02-01,0\nC,1,2024-02-01,,"
    report = project(tmp_path, FILES | LEAKY | {"seeds/bills.csv": bills}).audit()
    (witness,) = audited(report).witnesses
    assert {(row.row["id"], row.clock) for row in witness.source_rows} == {("A", "paid"), ("B", "paid")}
