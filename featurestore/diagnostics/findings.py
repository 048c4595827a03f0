"""Findings, and the report that gathers them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from featurestore.diagnostics.rules import Rule
from featurestore.errors import Error
from featurestore.pages import notebook_table

Verdict = Literal["proved", "rejected", "waived"]


class Position(NamedTuple):
    """A place in a file as written, counted from 1."""

    line: int
    column: int


class Remedy(NamedTuple):
    """The one right fix: a bound to add for the table at an offset of the SQL or, with `end`, to put in up to there."""

    text: str
    at: int
    end: int | None = None


class Flaw(Exception):
    """A finding that is not yet tied to its file. `at` is a position in the template or an offset in the SQL."""

    def __init__(
        self, rule: Rule, message: str, help: str, at: Position | int | None = None, remedies: Sequence[Remedy] = ()
    ) -> None:
        super().__init__(message)
        self.rule, self.message, self.help, self.at, self.remedies = rule, message, help, at, remedies


@dataclass(frozen=True)
class Finding:
    rule: Rule
    definition: str
    path: str
    line: int
    column: int
    message: str
    help: str
    excerpt: str = field(default="", compare=False)
    waived_because: str | None = None
    remedies: Sequence[Remedy] = field(default=(), compare=False)

    @property
    def severity(self) -> str:
        return "waived" if self.waived_because else self.rule.severity

    def to_dict(self) -> dict[str, Any]:
        names = ("definition", "path", "line", "column", "message", "help")
        waiver = {"reason": self.waived_because} if self.waived_because else {}
        return {"rule": self.rule.value, "severity": self.severity} | {n: getattr(self, n) for n in names} | waiver

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.severity}[{self.rule}] {self.message}"

    def _repr_html_(self) -> str:
        return findings_html("", [self])


def findings_html(caption: str, findings: Iterable[Any]) -> str:
    """Of lint's findings, or the audit's."""
    rows = ((f"{found.path}:{found.line}", found.severity, found.rule, found.message, found.help) for found in findings)
    return notebook_table(caption, ("where", "severity", "rule", "finding", "help"), rows)


@dataclass(frozen=True)
class Judgement:
    """What lint concluded about one definition."""

    name: str
    kind: str | None
    path: str
    verdict: Verdict
    obligations: tuple[str, ...] = ()


@dataclass(frozen=True)
class LintReport:
    definitions: list[Judgement]
    findings: list[Finding]
    assumptions: list[str]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {judged.name: judged.verdict for judged in self.definitions}

    def _repr_html_(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(self.verdicts.values()).items())
        return findings_html(f"Lint: {counts or 'no definitions'}.", self.findings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "definitions": [vars(judged) for judged in self.definitions],
            "findings": [finding.to_dict() for finding in self.findings],
            "assumptions": self.assumptions,
        }


class Rejected(Error):
    """A definition that the job needs did not pass lint."""

    exit_code = 1

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("\n".join(f"{finding}\n  help: {finding.help}" for finding in findings))
        self.findings = findings


def verdict_of(findings: list[Finding]) -> Verdict:
    severities = {finding.severity for finding in findings}
    return "rejected" if "error" in severities else "waived" if "waived" in severities else "proved"
