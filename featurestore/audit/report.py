"""What an audit concludes."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from featurestore.diagnostics.findings import Finding, findings_html
from featurestore.pages import notebook_table
lazy from featurestore.evaluation.records import Figure

MOST_WITNESSES = 3
NO_ROWS = "It has no rows."
Verdict = Literal["clean", "leaks", "unstable", "unchecked"]
Shown = dict[str, str | None]
"""Columns, with their values as text."""


@dataclass(frozen=True)
class SourceRow:
    """A row, or an outcome of it, that became known after the cutoff."""

    source: str
    row: Shown
    clocks: Shown
    clock: str
    """The one that passed too late."""
    days_later: float

    def __str__(self) -> str:
        days = f"{self.days_later:.3g} day{'s' * (self.days_later != 1)}"
        lateness = f"{days} later" if self.days_later > 0 else "which had not yet passed"
        return f"{self.source} {listing(self.row)}, with {self.clock} {self.clocks[self.clock]}, {lateness}"


@dataclass(frozen=True)
class Witness:
    """One value that differs. For a dataset it is a whole row, and `column` is None."""

    entity: Shown
    as_of: str
    cutoff: str
    """`as_of` or, for a label, `matures_at`."""
    column: str | None
    value: str | None
    replayed: str | None
    cause: str
    source_rows: list[SourceRow] = field(default_factory=list)
    unstable: bool = False

    def __str__(self) -> str:
        who = f" for {listing(self.entity)}" if self.entity else ""
        absent = "NULL" if self.column else "absent"
        value, replayed = (absent if text is None else text for text in (self.value, self.replayed))
        rows = "".join(f": {row}" for row in self.source_rows[:1])
        return (
            f"{self.column or 'A row'}{who} at {self.as_of} is {value}, but replays as {replayed}. {self.cause}{rows}."
        )


@dataclass(frozen=True)
class Audited:
    name: str
    kind: str | None
    path: str
    verdict: Verdict
    rows_tested: int = 0
    """For a dataset, instants."""
    rows: int = 0
    witnesses: list[Witness] = field(default_factory=list)
    reason: str | None = None
    """Why it is unchecked."""


@dataclass(frozen=True)
class Notice:
    """Something that would stop a build, or that casts doubt on a declared clock."""

    rule: str
    severity: str
    definition: str
    path: str
    message: str
    help: str = ""
    line: int = 1
    column: int = 1

    @classmethod
    def of(cls, finding: Finding) -> Notice:
        place = finding.definition, finding.path, finding.message, finding.help, finding.line, finding.column
        return cls(finding.rule.value, finding.severity, *place)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.severity}[{self.rule}] {self.message} {self.help}".strip()


@dataclass(frozen=True)
class Worth:
    """A model's metric with a leaky feature as written, and with its replay: each a `value`, `low` and `high`."""

    dataset: str
    feature: str
    label: str
    metric: str
    as_written: dict[str, Any]
    replayed: dict[str, Any]
    measured_on: str

    def __str__(self) -> str:
        return (
            f"With `{self.feature}` as written, a model of `{self.label}` has a {self.metric} of "
            f"{Figure(**self.as_written)}. "
            f"With replayed values it has {Figure(**self.replayed)}. Measured on a sample of {self.measured_on}"
        )


@dataclass(frozen=True)
class AuditReport:
    definitions: list[Audited]
    findings: list[Notice]
    assumptions: list[str]
    unchecked_columns: list[str] = field(default_factory=list)
    """Of a table made elsewhere, those that no feature gives."""
    worths: list[Worth] = field(default_factory=list)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {audited.name: audited.verdict for audited in self.definitions}

    @property
    def passed(self) -> bool:
        return "leaks" not in self.verdicts.values() and all(found.severity != "error" for found in self.findings)

    def _repr_html_(self) -> str:
        rows = (
            (a.name, a.verdict, a.rows_tested, a.reason or " ".join(map(str, a.witnesses))) for a in self.definitions
        )
        caption = f"The audit {'passes' if self.passed else 'fails'}."
        return notebook_table(caption, ("definition", "verdict", "tested", "evidence"), rows) + findings_html(
            "", self.findings
        )

    def to_dict(self) -> dict[str, Any]:
        report = asdict(self)
        for audited, entry in zip(self.definitions, report["definitions"], strict=True):
            for witness, shown in zip(audited.witnesses, entry["witnesses"], strict=True):
                shown["message"] = str(witness)
        return report


def verdict_of(witnesses: list[Witness], tested: int) -> Verdict:
    if witnesses:
        return "unstable" if all(witness.unstable for witness in witnesses) else "leaks"
    return "clean" if tested else "unchecked"


def listing(columns: Shown) -> str:
    return ", ".join(f"{name} {'NULL' if value is None else value}" for name, value in columns.items())
