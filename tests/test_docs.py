"""The manual's examples run."""

import datetime as dt
import re
import shlex
import shutil

import pyarrow as pa
import pytest

from featurestore import Project
from tests.support import REPOSITORY, project, run

pytestmark = pytest.mark.usefixtures("brief_audits")

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)


def test_the_definitions_build(tmp_path):
    shutil.rmtree(Project.init(tmp_path).path / "sql")
    examples = [*blocks("docs/definitions.md", "sql"), *blocks("docs/lint.md", "sql")]
    store = project(
        tmp_path,
        {sql.split()[1]: sql for sql in examples} | {"featurestore.toml": blocks("docs/reference.md", "toml")[0]},
    )
    assert not store.lint().findings
    assert len(store.build().predictors) == 4


def test_the_recipes_are_proved_and_pass_the_audit(tmp_path):
    Project.init(tmp_path)
    files = {
        "seeds/entries.csv": "entry_id,race_id,driver,place\n1,1,a,1",
        "seeds/races.csv": "race_id,race_date\n1,2024-03-02",
    }
    store = project(tmp_path, files | {sql.split()[1]: sql for sql in blocks("docs/cookbook.md", "sql")})
    assert not store.lint().findings
    verdicts = store.audit("churn", rows=8).verdicts
    assert {verdicts[name] for name in ("churn", "activity", "last_three", "shrunk_rate", "went_quiet")} == {"clean"}
    assert len(store.build("churn").predictors) == 11


def test_the_feature_view_skips_a_backfill(tmp_path):
    balances = "customer_id,event_timestamp,created,balance\n1,2024-01-01 09:00,2024-01-01 10:00,5\n"
    files = {"seeds/balances.csv": balances + "1,2024-01-01 09:30,2024-02-01 10:00,7"}
    files |= {"featurestore.toml": blocks("docs/scaling.md", "toml")[0]}
    store = project(tmp_path, files | {sql.split()[1]: sql for sql in blocks("docs/migrating.md", "sql")})
    rows = pa.table({"customer_id": [1], "as_of": [dt.datetime(2024, 1, 1, 10)]})
    assert store.get_features(rows, "latest_balance")["balance"].to_pylist() == [5]


def test_the_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(Project.init(tmp_path).path)
    names = {}
    for code in (*blocks("docs/reference.md", "python"), *blocks("docs/lint.md", "python")):
        exec(code, names)
    names["test_no_leaks"]()
    assert len(names["X"]) == len(names["y"]) == 923


def test_the_evaluation_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(Project.init(tmp_path).path)
    for line in blocks("docs/evaluation.md", "sh")[0].splitlines():
        assert run(tmp_path, *shlex.split(line, comments=True)[1:]).exit_code == 0
    names = {}
    for code in blocks("docs/evaluation.md", "python"):
        exec(code, names)
    assert names["decision"].run.model.name.startswith("RandomForestClassifier")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)[^):]*\)", page.read_text())
    assert not [link for link in links if not (page.parent / link).exists()]
