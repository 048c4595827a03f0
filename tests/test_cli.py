import json
import shutil
import subprocess
import sys

import pytest

from featurestore import Project
from featurestore.cli import main
from tests.support import REPOSITORY, run, write

pytestmark = pytest.mark.usefixtures("brief_audits")


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    root = tmp_path_factory.mktemp("starter")
    assert [run(root, verb).exit_code for verb in ("init", "build", "evaluate", "promote")] == [0] * 4
    return root


@pytest.mark.parametrize("verb", sorted(set(main.commands) - {"init", "retire"}))
def test_every_verb_answers_in_text_and_in_json(starter, verb):
    words = {"diff": ["late_payment"] * 2, "explain": ["late_payment", "late_rate", "--key", "invoice_id=1500"]}
    words |= {"splits": ["suggest"], "score": ["--since", "2025-06-01"]}
    command = [verb, *words.get(verb, ())]
    text, as_json = run(starter, *command), run(starter, *command, "--output-format", "json")
    assert (text.exit_code, as_json.exit_code) == (0, 0)
    assert text.stdout and json.loads(as_json.stdout)


@pytest.mark.parametrize("verb", main.commands)
def test_every_verb_is_documented_and_is_a_method(verb):
    assert f"`featurestore {verb}" in (REPOSITORY / "docs/reference.md").read_text()
    assert callable(getattr(Project, {"splits": "suggest_splits"}.get(verb, verb)))


def test_the_summary_has_rows_by_split_and_status_with_dates(starter):
    lines = [line.split() for line in run(starter, "build").stdout.splitlines()]
    assert ["test", "2025-04-01", "2025-06-30", "248"] in lines
    assert ["paid_late", "test", "168", "0", "80"] in lines


def test_runs_are_compared_and_a_model_is_retired(starter, tmp_path):
    copy = shutil.copytree(starter, tmp_path / "copy")
    second = json.loads(run(copy, "evaluate", "--model", "boosting", "--output-format", "json").stdout)["runs"][0][
        "number"
    ]
    assert f"Run {second}'s gain over run 1 in Brier score" in run(copy, "runs", "--compare", 1, second).stdout
    assert "in service" in run(copy, "runs").stdout
    assert run(copy, "retire").exit_code == 0
    assert "in service" not in run(copy, "runs").stdout


def test_ls_gives_both_clocks(starter):
    lines = [line.split() for line in run(starter, "ls").stdout.splitlines()]
    assert ["invoices", "source", "invoice_id", "issue_date", "issue_date", "paid_date"] in lines


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["build", "late_paymnet"], "Did you mean `late_payment`"),
        (["build", "invoices"], "is a source"),
        (["build", "--export", "out.xlsx"], "ends in .parquet or .csv"),
        (["build", "--export", "nowhere/out.parquet"], "no folder"),
        (["build", "--memory-limit", "2"], "not a size"),
        (["build", "--engine", "abacus"], "duckdb"),
        (["build", "--var", "recent_days"], "recent_days=VALUE"),
        (["lint", "nothing"], "no definition `nothing`"),
        (["lint", "--label-table", "labels"], "--time-column"),
        (["show", "nothing"], "no snapshot of `nothing`"),
        (["rule", "wall-clok"], "Did you mean `wall-clock`"),
        (["promote", "99"], "no run 99"),
        (["report", "--output", "nowhere/page.html"], "folder that exists"),
        (["runs", "--compare", "1"], "at least two"),
        (["score"], "no rows from 2025-07-01"),
        (["splits", "suggest", "--test", "100%"], "leave some rows"),
        (["retire", "--label", "other"], "No model is promoted"),
        (["init"], "already exists"),
    ],
)
def test_a_mistake_in_the_options(starter, words, said):
    result = run(starter, *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_a_folder_that_is_no_project(tmp_path):
    result = run(tmp_path, "lint", "--output-format", "json")
    assert (result.exit_code, "featurestore init" in json.loads(result.stdout)["error"]) == (2, True)


def test_build_refuses_a_leak(tmp_path):
    feature = Project.init(tmp_path).path / "sql/features/customer_history.sql"
    write(tmp_path, {"sql/features/customer_history.sql": feature.read_text().replace("and i.paid_date < s.as_of", "")})
    result = run(tmp_path, "build")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "outcome-read-early" in result.stderr


@pytest.mark.parametrize(
    ("words", "unloaded"),
    [(["--help"], {"duckdb", "sqlglot", "pydantic"}), (["build", "--full-refresh"], {"numba", "pandas"})],
)
def test_what_is_not_needed_is_not_loaded(starter, words, unloaded):
    command = [sys.executable, "-X", "importtime", "-m", "featurestore", *words]
    done = subprocess.run(command, cwd=starter, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & unloaded
