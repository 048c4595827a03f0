"""Time every verb, from a first build to a promoted model, as a whole process and through the API."""

import argparse
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import machine
from benchmarks.arguments import positive_integer
from benchmarks.definitions import DATASET, project_folder
from benchmarks.markdown import seconds, table
from benchmarks.processes import run_featurestore
from benchmarks.scenarios import Scenario
from featurestore import Project

_LABEL = """\
{{ label(entity="customer", horizon="30 days") }}
select s.customer, s.as_of, count(i.id) > 0 as comes_back
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer = s.customer and i.issued_at > s.as_of and i.issued_at <= s.matures_at
group by all
"""
_DATASET = """\
{{ dataset(key="id", features=["history"], labels=["comes_back"], data_through="2024-12-31", splits={
    "train": ["2021-01-01", "2023-06-30"],
    "calibration": ["2023-07-01", "2023-12-31"],
    "test": ["2024-01-01", "2024-12-31"]}) }}
select id, customer, issued_at as as_of from {{ ref("invoices") }}
"""
_VALUE = Scenario("history").value_names[0]
_WARM_UP_ROWS = 100_000


class Verb(NamedTuple):
    """For `diff`, the ids of two snapshots follow the arguments, and `call` gets them too."""

    title: str
    arguments: str
    call: Callable[[Project, list[str]], object]


VERBS = [
    Verb("`lint`", "lint", lambda project, _: project.lint()),
    Verb("`plan`", "plan", lambda project, _: project.plan()),
    Verb("`build`", "build", lambda project, _: project.build()),
    Verb("`build`, unchanged", "build", lambda project, _: project.build()),
    Verb("`show`", "show", lambda project, _: project.show()),
    Verb("`splits suggest`", "splits suggest", lambda project, _: project.suggest_splits()),
    Verb(
        "`explain`",
        f"explain {DATASET} {_VALUE} --key id=900",
        lambda project, _: project.explain(DATASET, _VALUE, {"id": 900}),
    ),
    Verb("`audit`", "audit", lambda project, _: project.audit()),
    Verb("`evaluate`", "evaluate", lambda project, _: project.evaluate()),
    Verb("`backtest`", "backtest", lambda project, _: project.backtest()),
    Verb("`report`", "report", lambda project, _: project.report()),
    Verb("`promote`", "promote", lambda project, _: project.promote()),
    Verb("`score`, a year's rows", "score --since 2024-01-01", lambda project, _: project.score(since="2024-01-01")),
    Verb("`runs`", "runs", lambda project, _: project.runs()),
    Verb("`docs`", "docs", lambda project, _: project.docs()),
    Verb("`verify`", "verify", lambda project, _: project.verify()),
]
_DIFF = Verb("`diff`", "diff", lambda project, ids: project.diff(*ids))
Runner = Callable[[Verb, Path, list[str]], float]


def as_a_process(verb: Verb, folder: Path, ids: list[str]) -> float:
    return run_featurestore(folder, *verb.arguments.split(), *ids).seconds


def through_the_api(verb: Verb, folder: Path, ids: list[str]) -> float:
    began = time.perf_counter()
    verb.call(Project(folder), ids)
    return time.perf_counter() - began


def journey(rows: int, run: Runner) -> list[float]:
    with _labelled_project(rows) as folder:
        times = [run(verb, folder, []) for verb in VERBS]
        before = Project(folder).show().id
        (folder / "sql" / f"{DATASET}.sql").write_text(_DATASET + "where id % 100 > 0", encoding="utf-8")
        return [*times, run(_DIFF, folder, [before, Project(folder).build().id])]


@contextmanager
def _labelled_project(rows: int) -> Iterator[Path]:
    with project_folder(Scenario("history", rows)) as folder:
        for name, text in {"comes_back": _LABEL, DATASET: _DATASET}.items():
            (folder / "sql" / f"{name}.sql").write_text(text, encoding="utf-8")
        yield folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verbs", description=__doc__)
    parser.add_argument("--rows", type=positive_integer, nargs="+", default=[10_000, 1_000_000], metavar="N")
    sizes = parser.parse_args().rows
    logging.getLogger("featurestore").setLevel(logging.ERROR)
    journey(_WARM_UP_ROWS, through_the_api)
    columns = {}
    for rows in sizes:
        for name, run in {"CLI": as_a_process, "API": through_the_api}.items():
            print(f"{name}, {rows:,} rows", file=sys.stderr)
            columns[f"{name}, {rows:,}"] = journey(rows, run)
    titles = [verb.title for verb in (*VERBS, _DIFF)]
    lines = [[title, *map(seconds, times)] for title, *times in zip(titles, *columns.values(), strict=True)]
    print(f"{machine.describe()}\n\n{table(['Verb', *columns], lines)}")


if __name__ == "__main__":
    main()
