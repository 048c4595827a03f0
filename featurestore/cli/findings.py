"""Findings on a terminal."""

from collections import Counter
from collections.abc import Iterable

import click

from featurestore.cli.plumbing import Invocation, echo_json
from featurestore.diagnostics.findings import Finding, LintReport
from featurestore.diagnostics.formats import github_annotation, sarif
from featurestore.diagnostics.rules import Rule
from featurestore.errors import counted
lazy from featurestore.compiler.fixing import Fix

_COLOURS = {"error": "red", "warning": "yellow", "waived": "cyan"}
_WIDEST_EXCERPT = 160


def print_report(report: LintReport, invocation: Invocation, fixes: list[Fix], preview: bool) -> None:
    format = invocation.output_format
    if format == "json":
        echo_json(report.to_dict() | {"fixes": [{"path": fix.path, "diff": fix.diff} for fix in fixes]})
    elif format == "sarif":
        echo_json(sarif(report.findings, invocation.path_from_here))
    elif preview:
        click.echo("".join(fix.diff for fix in fixes), nl=False)
        unfixed = len({error.definition for error in report.errors} - {fix.definition for fix in fixes})
        click.echo(f"{len(fixes)} would be fixed. {unfixed} more are rejected.", err=True)
    else:
        for finding in report.findings if format != "full" else ():
            click.echo(
                github_annotation(finding, invocation.path_from_here(finding.path)) if format == "github" else finding
            )
        print_findings(report.findings if format == "full" else ())
        for fix in fixes:
            click.echo(f"Fixed {fix.path}")
        click.echo(verdict_line(report))


def print_findings(findings: Iterable[Finding], err: bool = False) -> None:
    # Causes come before what follows from them.
    for finding in sorted(findings, key=lambda finding: finding.rule == Rule.REJECTED_DEPENDENCY):
        label = click.style(f"{finding.severity}[{finding.rule}]", fg=_COLOURS[finding.severity], bold=True)
        gutter, start = " " * len(str(finding.line)), max(finding.column - _WIDEST_EXCERPT // 2, 0)
        excerpt = finding.excerpt.replace("\t", " ")[start : start + _WIDEST_EXCERPT]
        note = f"waived: {finding.waived_because}" if finding.waived_because else f"help: {finding.help}"
        lines = [
            f"{label}: {finding.message}",
            f"{gutter}--> {finding.path}:{finding.line}:{finding.column}",
            f"{finding.line} | {excerpt}",
            f"{gutter} | {' ' * (finding.column - 1 - start)}{click.style('^', fg=_COLOURS[finding.severity])}",
            f"{gutter} = {note}",
        ]
        click.echo("\n".join(lines) + "\n", err=err)


def verdict_line(report: LintReport) -> str:
    verdicts = Counter(judged.verdict for judged in report.definitions)
    counts = [f"{verdicts[name]} {name}" for name in ("proved", "waived", "rejected") if verdicts[name]]
    warnings = sum(finding.severity == "warning" for finding in report.findings)
    return (", ".join(counts) or "No definitions") + (f", with {counted(warnings, 'warning')}." if warnings else ".")
