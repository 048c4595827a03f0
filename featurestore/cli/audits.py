"""An audit's report, on a terminal or for another program."""

from __future__ import annotations

from collections import Counter

import click

from featurestore.audit import formats
from featurestore.audit.report import AuditReport
from featurestore.cli.plumbing import Invocation, echo_json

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
    if report.unchecked_columns:
        click.echo(f"\nColumns not checked: {', '.join(report.unchecked_columns)}")
    if report.assumptions:
        click.echo("\nAssumed:" + "".join(f"\n  {assumption}" for assumption in report.assumptions))
    verdicts = Counter(audited.verdict for audited in replayable)
    click.echo(f"\n{', '.join(f'{verdict}: {count}' for verdict, count in verdicts.items()) or 'No definitions'}.")
