"""Release or withhold: the one decision that `promote` acts on and `report` shows."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from featurestore.audit import sampling
from featurestore.audit.auditing import audit_datasets
from featurestore.audit.report import AuditReport
from featurestore.audit.sampling import Effort
from featurestore.compiler.workspace import Workspace
from featurestore.engine.compiled import CompiledDataset
from featurestore.errors import listed
from featurestore.evaluation import artifacts
from featurestore.evaluation.ledger import Ledger
from featurestore.evaluation.records import LARGE_RISE, Figure, Run, seen_by, shown
from featurestore.pages import notebook_table
from featurestore.release.contests import NotComparable, against_incumbent, changed_since
from featurestore.snapshots.manifest import definitions_of
from featurestore.storage.parallel import Once

LARGE_SHIFT = 0.25
"""The customary line for the population stability index."""
_TOO_GOOD = 0.99


class Reason(NamedTuple):
    passed: bool
    text: str


@dataclass(frozen=True)
class Decision:
    run: Run
    incumbent: Run | None
    reasons: list[Reason]
    cautions: list[str]
    due: dt.date
    """When the model should be evaluated again."""
    triggers: list[str]
    """What should bring that forward."""

    @property
    def release(self) -> bool:
        return all(reason.passed for reason in self.reasons)

    def _repr_html_(self) -> str:
        rows = [("pass" if passed else "fail", text) for passed, text in self.reasons]
        caption = f"{'Release' if self.release else 'Withhold'} run {self.run.number}, of `{self.run.label}`."
        return notebook_table(caption, ("", "reason"), [*rows, *(("note", text) for text in self.cautions)])

    def to_dict(self) -> dict[str, object]:
        return {
            "run": self.run.number,
            "dataset": self.run.dataset,
            "label": self.run.label,
            "release": self.release,
            "reasons": [reason._asdict() for reason in self.reasons],
            "cautions": self.cautions,
            "due": str(self.due),
            "triggers": self.triggers,
        }


class Gate:
    def __init__(self, workspace: Workspace, ledger: Ledger) -> None:
        self._workspace, self._ledger, self._once = workspace, ledger, Once()

    def audit(self, dataset: str) -> AuditReport:
        """Of today's definitions and data."""
        return self._once(dataset, lambda: audit_datasets(self._workspace, dataset, Effort(sampling.DEFAULT_ROWS)))

    def decide(self, run: Run) -> Decision:
        incumbent = self._ledger.incumbent(run.dataset, run.label)
        reasons = [*_beats_the_baseline(run), self._beats(run, incumbent), *self._is_sound(run)]
        reasons.sort(key=lambda reason: reason.passed)
        return Decision(run, incumbent, reasons, list(self._cautions(run)), run.due, list(_triggers(run)))

    def promote(self, run: Run) -> Decision:
        decision = self.decide(run)
        reasons = [reason.text for reason in decision.reasons if reason.passed == decision.release]
        self._ledger.decide(run, "promoted" if decision.release else "withheld", reasons, decision.incumbent)
        return decision

    def _beats(self, run: Run, incumbent: Run | None) -> Reason:
        if incumbent is None or incumbent.model.version == run.model.version:
            return Reason(True, "It is the model in service." if incumbent else "There is no incumbent to beat.")
        whom = f"the incumbent, run {incumbent.number}"
        try:
            advantage, rows = against_incumbent(self._workspace, run, incumbent)
        except NotComparable as why:
            return Reason(
                False, f"It cannot be compared with {whom}: {why}. `featurestore retire` takes that one out of service."
            )
        gain = f"on the same {rows:,} rows, its gain in {run.loss_name} is {advantage:.2g}"
        if _is_final_look_at(run, incumbent) and (advantage.high or 0) >= 0:
            return Reason(True, f"It is the final look at {whom}, and no worse: {gain}.")
        if (advantage.value or 0) <= 0:
            return Reason(False, f"It does not beat {whom}: {gain}.")
        return Reason(True, f"It beats {whom}: {gain}{'' if _is_above(advantage, 0) else ', which may be chance'}.")

    def _is_sound(self, run: Run) -> Iterator[Reason]:
        if run.model.unreleasable:
            yield Reason(False, run.model.unreleasable)
        for path in artifacts.damaged_files(self._workspace.state, run):
            yield Reason(False, f"Its file {path.name} is missing or damaged. Evaluate again.")
        compiler, audit = self._workspace.compiler, self.audit(run.dataset)
        dataset = compiler.compile(run.dataset).compiled
        if changed := changed_since(run, definitions_of(dataset) if isinstance(dataset, CompiledDataset) else {}):
            yield Reason(False, f"Since it was evaluated, there is a change in {listed(changed)}. Evaluate again.")
        elif leaks := [name for name in run.versions if audit.verdicts[name] == "leaks"]:
            yield Reason(False, f"The audit finds a leak in {listed(leaks)}, so its figures cannot be trusted.")
        elif errors := [finding for finding in audit.findings if finding.severity == "error"]:
            yield Reason(False, f"Lint or the audit has an error: {errors[0]}")
        else:
            tested = sum(audited.rows_tested for audited in audit.definitions)
            yield Reason(True, f"Lint rejects nothing, and the audit finds no leak in {tested:,} replays.")

    def _cautions(self, run: Run) -> Iterator[str]:
        yield from run.result.cautions
        if (run.metrics["roc_auc" if run.is_binary else "r2"] or 0) >= _TOO_GOOD:
            yield "It is almost perfect, which may be a leak. Check that each of `facts` is known with its row."
        if run.split == "validation":
            yield (
                "It is judged on validation, which may have guided its choice. `evaluate --final` opens the test split."
            )
        if looks := self._ledger.other_looks(run):
            yield f"{seen_by(looks)} The best of several tends to look better than it is."
        gap = run.result.figures["observed_minus_expected"]
        if gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high:
            yield f"It predicts too {'low' if gap.low > 0 else 'high'} on average: observed minus predicted is {gap}."
        if shifted := [name for name, shift in run.mixes[1].shift.items() if shift > LARGE_SHIFT]:
            yield f"Against train, there is a large shift in {listed(shifted, most=5)}."
        audit = self.audit(run.dataset)
        yield from (f"{found.path}: {found.message}" for found in audit.findings if found.severity != "error")
        for name in (name for name in run.versions if audit.verdicts.get(name) in ("unstable", "unchecked")):
            yield f"In the audit, `{name}` is {audit.verdicts[name]}."


def _is_final_look_at(run: Run, incumbent: Run) -> bool:
    """The same fit, which has only been calibrated since, can be expected to tie."""

    def fit(one: Run) -> object:
        return one.snapshot_id, one.model.name, one.model.encodings

    return (incumbent.split, run.split) == ("validation", "test") and fit(run) == fit(incumbent)


def _beats_the_baseline(run: Run) -> Iterator[Reason]:
    """By more than chance: the whole interval must be on the right side."""
    figures = run.result.figures
    metric, loss, gain = ("brier_score", "Brier score", "skill") if run.is_binary else ("rmse", "RMSE", "r2")
    beats = _is_above(figures[gain], 0)
    against = f"{shown(figures[metric].value)} against {shown(figures[f'baseline_{metric}'].value)}"
    baseline = "base rate" if run.is_binary else "training mean"
    yield Reason(
        beats,
        f"It {'beats' if beats else 'does not clearly beat'} the {baseline}: "
        f"its {loss} is {against}, for {'a skill' if run.is_binary else 'an R²'} of {figures[gain]}.",
    )
    # Where the rate has drifted, calibration alone would beat the base rate.
    if run.is_binary:
        ranks = _is_above(figures["roc_auc"], 0.5)
        yield Reason(
            ranks,
            f"It {'ranks' if ranks else 'does not clearly rank'} better than chance: "
            f"its ROC-AUC is {figures['roc_auc']}.",
        )


def _is_above(figure: Figure, line: float) -> bool:
    return figure.low is not None and figure.low > line


def _triggers(run: Run) -> Iterator[str]:
    figures, rate = run.result.figures, "rate" if run.is_binary else "mean"
    if figures["observed"].low is not None:
        yield (
            f"The observed {rate} leaves the range from {shown(figures['observed'].low)} to "
            f"{shown(figures['observed'].high)}."
        )
    if run.is_binary and figures["roc_auc"].low is not None:
        yield f"ROC-AUC on newly matured rows falls below {shown(figures['roc_auc'].low)}."
    if not run.is_binary and figures["rmse"].high is not None:
        yield f"RMSE on newly matured rows rises above {shown(figures['rmse'].high)}."
    yield (
        f"Another predictor's stability index passes {LARGE_SHIFT}, or a missing or cold-start share rises by "
        f"{LARGE_RISE * 100:.0f} points."
    )
    yield "A feature, the label, or the way that a source is recorded changes."
