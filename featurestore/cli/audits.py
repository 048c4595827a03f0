"""Audits, explanations and differences, as they are printed."""

from collections import Counter

import click

from featurestore.audit import formats
from featurestore.audit.explaining import Explanation
from featurestore.audit.report import AuditReport, listing
from featurestore.cli.plumbing import Invocation, echo_json
from featurestore.errors import counted
from featurestore.snapshots.comparing import Difference

_COLOURS = {"clean": "green", "leaks": "red", "unstable": "yellow", "unchecked": None}


def print_audit(report: AuditReport, invocation: Invocation) -> None:
    format = invocation.output_format
    if format in ("json", "sarif"):
        echo_json(report.to_dict() if format == "json" else formats.sarif(report, invocation.path_from_here))
    elif format in ("junit", "html"):
        click.echo((formats.junit if format == "junit" else formats.page)(report).encode())
    else:
        _print_text(report)


def _print_text(report: AuditReport) -> None:
    for finding in report.findings:
        click.echo(f"{finding}\n")
    replayable = [audited for audited in report.definitions if audited.kind != "source"]
    width = max((len(audited.name) for audited in replayable), default=0)
    for audited in replayable:
        tested = f"{audited.rows_tested:,} of {audited.rows:,} {'instants' if audited.kind == 'dataset' else 'rows'}"
        verdict = click.style(f"{audited.verdict:<9}", fg=_COLOURS[audited.verdict])
        click.echo(f"{verdict}  {audited.name:<{width}}  {audited.reason or f'replayed {tested}'}")
        for witness in audited.witnesses:
            click.echo(f"  - {witness}")
    for worth in report.worths:
        click.echo(f"\n{worth}")
    if report.unchecked_columns:
        click.echo(f"\nColumns not checked: {', '.join(report.unchecked_columns)}")
    if report.assumptions:
        click.echo("\nAssumed:" + "".join(f"\n  {assumption}" for assumption in report.assumptions))
    verdicts = Counter(audited.verdict for audited in replayable)
    click.echo(f"\n{', '.join(f'{verdict}: {count}' for verdict, count in verdicts.items()) or 'No definitions'}.")


def print_explanation(explanation: Explanation) -> None:
    value = "NULL" if explanation.value is None else explanation.value
    click.echo(f"{explanation.column} is {value} for {listing(explanation.spine_row)}, by {explanation.definition}.")
    for evidence in explanation.sources:
        tried = f"the latest {evidence.rows_tried:,} of {evidence.rows_known:,} known rows"
        for title, rows in (
            (f"Of {tried} of {evidence.source}, these change it", evidence.used),
            (f"Withheld from {evidence.source}, wholly or in part", evidence.withheld),
        ):
            click.echo(f"\n{title}:" + ("".join(f"\n  {listing(row)}" for row in rows) or " none"))


def print_difference(difference: Difference) -> None:
    sections = {
        "Definitions": difference.definitions,
        "Inputs": difference.inputs,
        "Columns": difference.columns,
        "Calendar": {name: f"{before} became {after}" for name, (before, after) in difference.calendar.items()},
        "Values changed": {name: f"in {counted(count, 'row')}" for name, count in difference.values_changed.items()},
    }
    counts = f"{difference.rows_kept:,} kept, {difference.rows_added:,} added, {difference.rows_removed:,} removed"
    click.echo(f"Rows, matched on {', '.join(difference.matched_on)}: {counts}.")
    for title, changes in sections.items():
        if changes:
            click.echo(f"\n{title}:" + "".join(f"\n  {name}: {change}" for name, change in changes.items()))
