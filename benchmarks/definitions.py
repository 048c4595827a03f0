"""Each workload as a featurestore project, in the plain SQL that a user would write."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import CHECKOUT
from benchmarks.scenarios import TIMELINES, Scenario
from benchmarks.values import history_values

DATASET = "training"

_INVOICES = """\
{{ source(key="id", event_time="issued_at", facts=["customer", "amount"], outcomes={"paid_at": ["days_late"]}) }}
select * from {{ file("invoices.parquet") }}
"""
_INVOICE_DATASET = """\
{{ dataset(key="id", features=["history"]) }}
select id, customer, issued_at as as_of from {{ ref("invoices") }}
"""
_REQUESTS = """\
{{ source(key="id", event_time="as_of", facts=["customer"]) }}
select * from {{ file("requests.parquet") }}
"""
_REQUEST_DATASET = """\
{{ dataset(key="id", features=%r) }}
select id, customer, as_of from {{ ref("requests") }}
"""
_TIMELINE = """\
{{ source(event_time="updated_at", facts=%r) }}
select * from {{ file("%s.parquet") }}
"""
_LATEST = """\
{{ feature(entity="customer", event_time="updated_at", known_at="updated_at") }}
select * from {{ ref("%s") }}
"""


@contextmanager
def empty_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as name:
        yield Path(name)


@contextmanager
def project_folder(scenario: Scenario) -> Iterator[Path]:
    with empty_folder() as folder:
        # In another process, or the memory that this takes would count towards the peak of every later child.
        subprocess.run([sys.executable, "-m", "benchmarks.data", scenario.to_json(), folder], cwd=CHECKOUT, check=True)
        write_project(scenario, folder)
        yield folder


def write_project(scenario: Scenario, folder: Path) -> None:
    (folder / "sql").mkdir()
    definitions = _history(scenario) if scenario.workload == "history" else _lookup()
    for name, text in definitions.items():
        (folder / "sql" / f"{name}.sql").write_text(text, encoding="utf-8")


def history_query(values: int, spine: str, invoices: str) -> str:
    """One line for each value."""
    columns = ",\n".join(f"    {value.sql} as {value.name}" for value in history_values(values))
    return (
        f"select s.customer, s.as_of,\n{columns}\n"
        f"from {spine} as s\n"
        f"left join {invoices} as i on i.customer = s.customer and i.issued_at < s.as_of\n"
        "group by all\n"
    )


def _history(scenario: Scenario) -> dict[str, str]:
    query = history_query(scenario.values, "{{ spine() }}", '{{ ref("invoices") }}')
    return {"invoices": _INVOICES, "history": '{{ feature(entity="customer") }}\n' + query, DATASET: _INVOICE_DATASET}


def _lookup() -> dict[str, str]:
    sources = {name: _TIMELINE % (["customer", *values], name) for name, values in TIMELINES.items()}
    features = {f"latest_{name}": _LATEST % name for name in TIMELINES}
    return {"requests": _REQUESTS, **sources, **features, DATASET: _REQUEST_DATASET % list(features)}
