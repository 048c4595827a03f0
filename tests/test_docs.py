"""The manual's examples run."""

import re
import shlex
import shutil

import pytest

from featurestore import Project
from tests.support import REPOSITORY, project, run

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
