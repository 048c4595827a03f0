"""Measure fixed predictions on some rows, and say how much the figures rest on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featurestore.evaluation.cohort import Cohort, day_of, group_codes
from featurestore.evaluation.records import Assessment, Figure, Support
from featurestore.metrics import binary, numeric
from featurestore.metrics.arguments import Floats
from featurestore.metrics.resampling import RESAMPLES, Estimate, bootstrap, cluster_codes, weighted_means
from featurestore.storage.arrays import Array

SPARSE = 30
"""With fewer events, other rows or clusters than this, a percentile interval is too narrow."""
_LEAST_RESAMPLES, _CELLS = 200, 3 * 10**7
_HEAVIEST = 10


def support_of(rows: Cohort) -> Support:
    usable = rows.usable
    known, timed = usable.where(~usable.lost), rows.is_time_to_event and len(usable) > 0
    return Support(
        rows=len(rows),
        first=day_of(rows["as_of"].min()) if len(rows) else None,
        last=day_of(rows["as_of"].max()) if len(rows) else None,
        known=len(known),
        censored=len(usable) - len(known),
        events=int(known["outcome"].sum()) if rows.is_binary else None,
        competing=int((known["event"] > 1).sum()) if timed else None,
        median_follow_up_days=float(np.median(usable["days"])) if timed else None,
    )


def rarer_class(support: Support) -> int:
    """Or, for a numeric label, all the rows whose outcome is known."""
    return support.known if support.events is None else min(support.events, support.known - support.events)


@dataclass(frozen=True)
class Assessor:
    """The rows that it is given have the fact `prediction`. `baseline` is the training rate or mean."""

    baseline: float
    cluster: Sequence[str]
    top: float = binary.TOP

    def assess(self, name: str, rows: Cohort, seed: int = 0) -> tuple[Assessment, dict[str, Estimate]]:
        assessment, usable = Assessment(name=name, support=support_of(rows)), rows.usable
        if reason := usable.why_unmeasurable():
            return assessment.model_copy(update={"withheld": reason}), {}
        outcome, prediction, clusters = usable["outcome"], usable["prediction"], self._clusters(usable)
        if rows.is_binary:
            estimates = binary.intervals(
                outcome,
                prediction,
                base_rate=self.baseline,
                top=self.top,
                clusters=clusters,
                resamples=_resamples(usable),
                seed=seed,
                follow_up=usable.follow_up,
            )
        else:
            estimates = numeric.intervals(
                outcome,
                prediction,
                training_mean=self.baseline,
                clusters=clusters,
                resamples=_resamples(usable),
                seed=seed,
            )
        assessment.figures = {metric: Figure.of(estimate) for metric, estimate in estimates.items()}
        assessment.cautions = _cautions(assessment.support, int(clusters.max()) + 1, usable.weights)
        return assessment, estimates

    def advantage(self, rows: Cohort, rival: Floats) -> Figure:
        """By how much the mean squared error is below that of other predictions for the same usable rows."""
        gain = (rival - rows["outcome"]) ** 2 - (rows["prediction"] - rows["outcome"]) ** 2

        def statistics(counts: Floats) -> dict[str, Floats]:
            return {"gain": weighted_means(gain[None], rows.follow_up.weigh(counts) if rows.follow_up else counts)[0]}

        return Figure.of(bootstrap(statistics, self._clusters(rows), _resamples(rows), 0)["gain"])

    def _clusters(self, rows: Cohort) -> Array:
        return cluster_codes(group_codes(rows.columns(self.cluster)) if self.cluster else None, len(rows))


def _resamples(rows: Cohort) -> int:
    return int(np.clip(_CELLS // len(rows), _LEAST_RESAMPLES, RESAMPLES))


def _cautions(support: Support, clusters: int, weights: Floats) -> list[str]:
    cautions = []
    if (rare := rarer_class(support)) < SPARSE:
        what = (
            "rows"
            if support.events is None
            else "rows have the event"
            if rare == support.events
            else "rows lack the event"
        )
        cautions.append(f"Sparse: only {rare} {what}." if rare else f"One class only: no {what}.")
    elif clusters < SPARSE:
        cautions.append(f"Sparse: only {clusters} clusters.")
    if weights.max() > _HEAVIEST:
        cautions.append(f"Follow-up is thin: one row stands in for {weights.max():.0f}.")
    return cautions


def curves(rows: Cohort) -> dict[str, list[tuple[float, float]]]:
    """Of usable rows."""
    outcome, prediction, weights = rows["outcome"], rows["prediction"], rows.weights
    found = {"calibration": binary.binned_means(outcome, prediction, weights)}
    if rows.is_binary and np.ptp(outcome[weights > 0]):
        found["gain"] = binary.gain_curve(outcome, prediction, weights)
    return {name: list(zip(x.tolist(), y.tolist(), strict=True)) for name, (x, y) in found.items()}
