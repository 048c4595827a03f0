"""Findings on a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import click

from featurestore.diagnostics.findings import Finding, LintReport

_COLOURS = {"error": "red", "warning": "yellow", "waived": "cyan"}
_WIDEST_EXCERPT = 160


def print_findings(findings: Iterable[Finding], err: bool = False) -> None:
    for finding in findings:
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
    return (", ".join(counts) or "No definitions") + (
        f", with {warnings} warning{'s' * (warnings > 1)}." if warnings else "."
    )
