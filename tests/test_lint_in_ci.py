"""Output formats, fixes, lint without the data, and SQL that was not written for the store."""

import json
import shutil

import pytest

from featurestore import DataError, Error, Project
from featurestore.testing import assert_no_leaks
from tests.support import on_requests, project, run, world, write

HEAD = '{{ feature(entity="customer_id") }}\nselect s.customer_id, s.as_of, %s as x\nfrom {{ spine() }} as s\n'


def feature(value, table, *lines):
    return (
        HEAD % value
        + f'left join {{{{ ref("{table}") }}}} as t\n    on t.customer_id = s.customer_id'
        + "\n".join(lines)
    )


GROUPED = "\ngroup by all\n"
UNBOUNDED = feature("count(t.amount)", "invoices", GROUPED)


@pytest.fixture
def leaky(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return world(tmp_path / "a, b", {"subject": UNBOUNDED}).path


def test_a_named_dataset_answers_for_its_features(tmp_path):
    store = world(tmp_path, {"subject": UNBOUNDED, "other": UNBOUNDED, "use": on_requests("subject")})
    assert [error.definition for error in store.lint("use").errors] == ["subject"]
    assert run(tmp_path, "lint", "use").exit_code == 1


def test_full_and_concise(leaky):
    full, concise = (run(leaky, "lint", "--output-format", format) for format in ("full", "concise"))
    assert full.exit_code == concise.exit_code == 1
    assert (
        '4 | left join {{ ref("invoices") }} as t\n  |           ^\n  = help: Add `t.issued_at < s.as_of`'
        in full.stdout
    )
    assert concise.stdout.startswith("sql/subject.sql:4:11: error[missing-bound] Rows of `invoices`")
    assert concise.stdout.endswith("13 proved, 1 rejected.\n")


def test_json(leaky):
    report = json.loads(run(leaky, "lint", "--output-format", "json").stdout)
    assert {"name": "subject", "verdict": "rejected"}.items() <= next(
        d for d in report["definitions"] if d["name"] == "subject"
    ).items()
    assert list(report["findings"][0]) == [
        "rule",
        "severity",
        "definition",
        "path",
        "line",
        "column",
        "message",
        "help",
    ]


def test_github_annotations_are_one_line_with_paths_from_the_working_folder(leaky):
    annotation = run(leaky, "lint", "--output-format", "github").stdout.splitlines()[0]
    assert annotation.startswith(
        "::error file=a%2C b/sql/subject.sql,line=4,col=11,title=featurestore (missing-bound)::"
    )
    assert "%0AAdd `t.issued_at" in annotation


def test_sarif(leaky):
    log = json.loads(run(leaky, "lint", "--output-format", "sarif").stdout)
    ((result,), rules) = log["runs"][0]["results"], log["runs"][0]["tool"]["driver"]["rules"]
    assert (log["version"], result["level"], rules[result["ruleIndex"]]["id"]) == ("2.1.0", "error", "missing-bound")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b/sql/subject.sql"},
        "region": {"startLine": 4, "startColumn": 11},
    }
    assert rules[result["ruleIndex"]]["help"]["markdown"] in run(leaky, "rule", "missing-bound").stdout


def test_the_helper_for_pytest(leaky):
    with pytest.raises(AssertionError, match=r"subject\.sql:4"):
        assert_no_leaks(leaky)
    write(leaky, {"subject": UNBOUNDED.replace(" as t\n", " as t  -- noqa: missing-bound on purpose\n")})
    assert_no_leaks(leaky)
    with pytest.raises(AssertionError):
        assert_no_leaks(leaky, allow_waivers=False)


SUBQUERY = '(select max(t.amount) from {{ ref("invoices") }} as t where t.customer_id = s.customer_id%s)'
LOOP = feature(
    "{% for d in [1, 2] %}count(t.amount) filter (t.issued_at @ s.as_of) + {% endfor %}0", "invoices", GROUPED
)
FIXES = [
    (feature("count(t.amount)", "invoices", "@" + GROUPED), "", "\n    and t.issued_at < s.as_of"),
    (
        feature(
            "count(t.amount)",
            "invoices",
            "",
            "  and t.issued_at > s.as_of - interval {{ 3 }} day@  -- recent" + GROUPED,
        ),
        "",
        "\n  and t.issued_at < s.as_of",
    ),
    (
        feature("count(t.seconds)", "events", " and t.occurred_at < s.as_of@" + GROUPED),
        "",
        "\n    and t.loaded_at < s.as_of",
    ),
    (feature("count(t.priority)", "tickets", "@" + GROUPED), "", "\n    and t.opened_on < s.as_of::date"),
    (feature("count(t.amount)", "invoices", " and @" + GROUPED), "s.as_of >= t.issued_at", "t.issued_at < s.as_of"),
    (feature("count(t.priority)", "tickets", " and t.opened_on < s.as_of@" + GROUPED), "", "::date"),
    (
        feature(
            "count(t.amount)",
            "invoices",
            " and t.issued_at < s.as_of and (t.paid_at is null or t.paid_at @ s.as_of)" + GROUPED,
        ),
        ">",
        ">=",
    ),
    (
        feature("avg(t.days_late)", "invoices", " and t.issued_at < s.as_of@" + GROUPED),
        "",
        "\n    and t.paid_at < s.as_of",
    ),
    (HEAD % (SUBQUERY % "@"), "", " and t.issued_at < s.as_of"),
    (LOOP, "<=", "<"),
]
NO_ONE_FIX = [
    feature("count(t.amount) + avg(t.days_late)", "invoices", " and t.issued_at < s.as_of" + GROUPED),
    feature("count(t.amount)", "invoices", " and t.issued_at < s.as_of and t.paid_at is null" + GROUPED),
    feature("count(t.amount)", "invoices", " and t.issued_at - interval 2 day < s.as_of" + GROUPED),
    feature("count(t.amount)", "invoices", " or t.amount > 5" + GROUPED),
    feature("count(t.amount) + year(now())", "invoices", GROUPED),
]


def test_fixes_are_previewed_then_written_and_proved(tmp_path):
    files = {f"fixed{number}": text.replace("@", before) for number, (text, before, _) in enumerate(FIXES)}
    files |= {f"left{number}": text for number, text in enumerate(NO_ONE_FIX)}
    store = world(tmp_path, files | {f"use_{name}": on_requests(name) for name in files})

    def texts():
        return {name: (tmp_path / f"sql/{name}.sql").read_text() for name in files}

    preview = run(tmp_path, "lint", "--diff")
    assert (preview.exit_code, texts()) == (1, files)
    assert "+++ b/sql/fixed0.sql" in preview.stdout
    assert "Fixed sql/fixed0.sql" in run(tmp_path, "lint", "--fix").stdout
    assert texts() == files | {
        f"fixed{number}": text.replace("@", after) for number, (text, _, after) in enumerate(FIXES)
    }
    assert {error.definition for error in store.lint().errors} == {name for name in files if name.startswith("left")}


def test_a_fix_keeps_the_files_line_endings(tmp_path):
    world(tmp_path, {"subject": UNBOUNDED.replace("\n", "\r\n").encode("utf-8-sig")})
    assert run(tmp_path, "lint", "--fix").exit_code == 0
    fixed = FIXES[0][0].replace("@", FIXES[0][2])
    assert (tmp_path / "sql/subject.sql").read_bytes() == fixed.replace("\n", "\r\n").encode("utf-8-sig")


def test_lint_runs_on_recorded_types_and_build_holds_them_to_the_data(tmp_path):
    store = world(tmp_path / "here", {"subject": UNBOUNDED, "rows": on_requests("customer_history")})
    elsewhere = Project(shutil.copytree(store.path, tmp_path / "there", ignore=shutil.ignore_patterns("seeds")))
    assert "featurestore types" in elsewhere.lint("invoices").errors[0].help
    shutil.copy(store.types(), elsewhere.path)
    assert elsewhere.lint() == store.lint()
    with pytest.raises(Error, match="no file for"):
        elsewhere.build()

    store.build()
    seed = store.path / "seeds/invoices.csv"
    seed.write_text(seed.read_text().replace("\n1878,1,", "\n1878,01,"))
    with pytest.raises(DataError, match=r"`customer_id` of invoices is VARCHAR in the data, and BIGINT in the file"):
        store.build()


ORDERS = """{{ source(key="order_id", event_time="placed_at", facts="*", outcomes={"returned_at": []}, columns={
    "order_id": "bigint", "user_id": "bigint", "placed_at": "timestamp", "returned_at": "timestamp", "total": "double"
}) }}"""
PLAIN = {
    "snowflake": """CREATE TABLE out AS
        SELECT l.user_id, l.churned, SUM(IFF(o.placed_at >= DATEADD(day, -30, l.cutoff), o.total, 0)) AS spend
        FROM analytics.ml.labels l LEFT JOIN analytics.raw.ORDERS o ON o.user_id = l.user_id
        AND o.placed_at @ l.cutoff GROUP BY l.user_id, l.cutoff, l.churned""",
    "bigquery": """SELECT l.*, (SELECT COUNTIF(o.returned_at < l.cutoff) > 0 FROM `p.d.orders` o WHERE
        o.user_id = l.user_id AND o.returned_at < l.cutoff AND o.placed_at > DATE_SUB(l.cutoff, INTERVAL 9 DAY)) r,
        EXISTS(SELECT 1 FROM `p.d.orders` x WHERE x.user_id = l.user_id AND
        x.placed_at @ l.cutoff) AS known FROM `p.d.labels` l""",
    "postgres": """with labels as (select * from "db"."marts"."labels"), spend as (
        select user_id, cutoff, max(total) as most
        from labels join "db"."staging"."orders" using (user_id)
        where placed_at @ cutoff group by 1, 2),
        final as (select labels.churned, spend.most from labels left join spend using (user_id, cutoff))
        select * from final""",
    "tsql": """SELECT l.user_id, last.total FROM dbo.labels AS l OUTER APPLY (
        SELECT TOP 1 o.total FROM dbo.orders AS o
        WHERE o.user_id = l.user_id AND
        o.placed_at @ l.cutoff ORDER BY o.placed_at DESC, o.order_id) AS last""",
    "duckdb": """from labels l
        asof left join orders o
        on o.user_id = l.user_id and
        o.placed_at @ l.cutoff select l.user_id, o.total""",
}
OPTIONS = ("--label-table", "labels", "--time-column", "cutoff", "--output-format", "json")


@pytest.mark.parametrize("dialect", PLAIN)
def test_plain_sql(tmp_path, dialect):
    files = {
        f"compiled/{name}.sql": PLAIN[dialect].replace("@", test) for name, test in (("safe", "<"), ("leaky", "<="))
    }
    project(tmp_path, files | {"orders": ORDERS, "compiled/other.sql": "select 1"})
    result = run(tmp_path, "lint", tmp_path / "compiled", "--dialect", dialect, *OPTIONS)
    report = json.loads(result.stdout)
    assert {judged["name"]: judged["verdict"] for judged in report["definitions"]} == {
        "safe": "proved",
        "leaky": "rejected",
    }
    assert [(found["rule"], found["line"]) for found in report["findings"]] == [("inclusive-cutoff", 4)]
    assert "cutoff" in report["findings"][0]["help"]


@pytest.mark.parametrize(
    ("sql", "rule"),
    [
        (
            "select l.user_id, max(o.total) as m from labels l join orders o on o.user_id = l.user_id and "
            "o.placed_at < l.cutoff group by 1",
            "other-spine-rows",
        ),
        ("select user_id, avg(l.churned::int) over (partition by user_id) as rate from labels l", "other-spine-rows"),
        (
            "select user_id, sum(total) as spend from orders where user_id in (select user_id from labels) group by 1",
            "all-time-statistic",
        ),
        ("select * from labels join refunds using (user_id)", "invalid-definition"),
        ("select * from orders", "invalid-definition"),
        ("select * from labels l, read_csv('x.csv')", "forbidden-access"),
        ("select from from", "invalid-definition"),
    ],
)
def test_plain_sql_that_is_not_proved(tmp_path, sql, rule):
    store = project(tmp_path, {"orders": ORDERS, "query.sql": sql})
    report = store.lint_sql(tmp_path / "query.sql", label_table="labels", time_column="cutoff")
    assert rule in {error.rule for error in report.errors}


def test_a_table_that_is_only_declared_cannot_be_built_from(tmp_path):
    store = project(
        tmp_path, {"orders": ORDERS, "rows": '{{ dataset() }} select placed_at as as_of from {{ ref("orders") }}'}
    )
    with pytest.raises(Error, match="has no data"):
        store.build()
