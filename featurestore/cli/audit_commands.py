"""The verbs that show evidence."""

import sys
from dataclasses import asdict
from typing import Any

import click

from featurestore.cli.plumbing import Invocation, echo_json, pairs, progress, verb
lazy from featurestore.cli.audits import print_audit, print_difference, print_explanation


@click.command()
@click.argument("dataset", required=False)
@click.option("--rows", type=click.IntRange(min=1), help="How many rows of each definition to replay.  [default: 200]")
@click.option("--seed", type=int, default=0, help="Decides which rows those are.")
@click.option("--worth", is_flag=True, help="For each leaky feature, measure a model with it and with its replay.")
@click.option("--table", metavar="FILE", help="Check a training table that another tool made.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="THEIRS=OURS",
    callback=pairs,
    help="With --table: a column's name here.",
)
@verb("text", "json", "junit", "sarif", "html")
def audit(invocation: Invocation, dataset: str | None, **options: Any) -> None:
    """Rewind the data, run the SQL as written, and show any value that differs."""
    with progress():
        report = invocation.project().audit(dataset, **options)
    print_audit(report, invocation)
    sys.exit(0 if report.passed else 1)


@click.command()
@click.argument("dataset")
@click.argument("column")
@click.option("--key", multiple=True, required=True, metavar="COLUMN=VALUE", callback=pairs, help="Singles a row out.")
@verb()
def explain(invocation: Invocation, dataset: str, column: str, key: dict[str, str]) -> None:
    """List the source rows behind one value, and those withheld as not yet known."""
    with progress():
        explanation = invocation.project().explain(dataset, column, key)
    if invocation.wants_json:
        echo_json(asdict(explanation))
    else:
        print_explanation(explanation)


@click.command(name="diff")
@click.argument("before")
@click.argument("after")
@verb()
def diff_(invocation: Invocation, before: str, after: str) -> None:
    """Compare two snapshots. Name each by its dataset, or by the start of its id."""
    difference = invocation.project().diff(before, after)
    if invocation.wants_json:
        echo_json(asdict(difference))
    else:
        print_difference(difference)
