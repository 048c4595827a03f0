"""Metrics for a yes-or-no `outcome` and a predicted `risk`. If rows are censored, give their `censoring_weights`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from sklearn import metrics

from featurestore.metrics.arguments import (
    Floats,
    Undefined,
    require_classes,
    require_probabilities,
    require_share,
    weighted,
)
from featurestore.metrics.follow_up import FollowUp
from featurestore.metrics.logistic import Line, clipped, newton_step
from featurestore.metrics.ranking import Ranking, tie_starts
from featurestore.metrics.resampling import RESAMPLES, Estimate, bootstrap, cluster_codes, weighted_means

TOP = 0.2


class Curve(NamedTuple):
    x: Floats
    y: Floats


def roc_auc(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The chance that a row with the event has a higher risk than one without. A tie counts a half."""
    return float(_ranking(outcome, risk, weights).roc_auc()[0])


def pr_auc(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Average precision."""
    return float(_ranking(outcome, risk, weights).pr_auc()[0])


def recall_at_top(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None, *, top: float = TOP) -> float:
    """The share of the events that are among the riskiest rows."""
    require_share(top)
    return float(_ranking(outcome, risk, weights).recall(top)[0])


def lift_at_top(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None, *, top: float = TOP) -> float:
    """The rate among the riskiest rows, over the rate among all."""
    return recall_at_top(outcome, risk, weights, top=top) / top


def gain_curve(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None, *, points: int = 51) -> Curve:
    """Recall, against the share of the rows that are taken."""
    ranking, shares = _ranking(outcome, risk, weights), np.linspace(0, 1, points)
    rows, events = (np.r_[0, so_far[0] / so_far[0, -1]] for so_far in (ranking.rows_so_far, ranking.events_so_far))
    return Curve(shares, np.interp(shares, rows, events))


def log_loss(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    outcome, risk, weights = _probabilities(outcome, risk, weights)
    return float(metrics.log_loss(outcome > 0, risk, sample_weight=weights, labels=[False, True]))


def brier_score(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean squared error of the risks."""
    outcome, risk, weights = _probabilities(outcome, risk, weights)
    return float(np.average((outcome - risk) ** 2, weights=weights))


def observed_over_expected(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The rate over the mean risk. Weights bear on the rate alone, since a lost row's risk is known."""
    outcome, risk, weights = _probabilities(outcome, risk, weights)
    if not risk.any():
        raise Undefined("Every risk is 0, so no event is expected.")
    return float(np.average(outcome, weights=weights) / risk.mean())


def observed_minus_expected(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    outcome, risk, weights = _probabilities(outcome, risk, weights)
    return float(np.average(outcome, weights=weights) - risk.mean())


def calibration_slope(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Of a logistic regression on the risks' log-odds. Below 1, the risks are too extreme."""
    if np.isnan(slope := Line(*_probabilities(outcome, risk, weights)).slope):
        raise Undefined("There is no slope: the risks or the outcomes are all alike, or the risks part them perfectly.")
    return slope


def calibration_curve(
    outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None = None, *, bins: int = 10
) -> Curve:
    """The rate against the mean risk, in bins of about equal size."""
    return binned_means(*_probabilities(outcome, risk, weights), bins)


def binned_means(outcome: Floats, risk: Floats, weights: Floats, bins: int = 10) -> Curve:
    places = np.searchsorted(np.quantile(risk, np.arange(1, bins) / bins), risk)
    total, expected, observed = (np.bincount(places, weights * values) for values in (1, risk, outcome))
    return Curve(expected[total > 0] / total[total > 0], observed[total > 0] / total[total > 0])


def intervals(
    outcome: ArrayLike,
    risk: ArrayLike,
    *,
    base_rate: float | None = None,
    top: float = TOP,
    clusters: ArrayLike | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    follow_up: FollowUp | None = None,
) -> dict[str, Estimate]:
    """Every metric, with its interval. `base_rate` is the training rate, which a baseline predicts for everyone.

    Whole `clusters` are resampled, and censoring weights are found anew in each sample.
    """
    require_share(top)
    outcome, risk, _ = _probabilities(outcome, risk, None)
    order = np.argsort(-risk)
    follow_up = follow_up and FollowUp(follow_up.time[order], follow_up.lost[order])
    statistics = _Statistics(outcome[order], risk[order], follow_up, base_rate, top)
    return bootstrap(statistics, cluster_codes(clusters, len(risk))[order], resamples, seed)


class _Statistics:
    """Rows are in falling order of risk."""

    def __init__(
        self, outcome: Floats, risk: Floats, follow_up: FollowUp | None, base_rate: float | None, top: float
    ) -> None:
        self._outcome, self._risk, self._follow_up, self._top = outcome, risk, follow_up, top
        self._starts, self._base_rate = tie_starts(risk), base_rate
        self._line = Line(outcome, risk, follow_up.weights() if follow_up else np.ones(len(risk)))
        losses = (outcome - risk) ** 2, _surprise(outcome, risk)
        self._columns = np.array([outcome, *losses, *self._line.terms()])

    def __call__(self, counts: Floats) -> dict[str, Floats]:
        weights = self._follow_up.weigh(counts) if self._follow_up else counts
        ranking, means = Ranking(self._outcome, weights, self._starts), weighted_means(self._columns, weights)
        (rate, brier, surprise), expected = means[:3], weighted_means(self._risk[None], counts)[0]
        found = {
            "observed": rate,
            "predicted": expected,
            "roc_auc": ranking.roc_auc(),
            "pr_auc": ranking.pr_auc(),
            "recall_at_top": (recall := ranking.recall(self._top)),
            "lift_at_top": recall / self._top,
            "brier_score": brier,
            "log_loss": surprise,
            "observed_over_expected": rate / expected,
            "observed_minus_expected": rate - expected,
            # A sample's own line is near, so one step from that of all the rows reaches it.
            "calibration_slope": self._line.slope + newton_step(means[3:])[1],
        }
        if (base := self._base_rate) is not None:
            found["baseline_brier_score"] = rate * (1 - base) ** 2 + (1 - rate) * base**2
            found["baseline_log_loss"] = _surprise(rate, np.array([base]))
            found["skill"] = 1 - brier / found["baseline_brier_score"]
        return found


def _surprise(outcome: Floats, risk: Floats) -> Floats:
    surprise: Floats = -outcome * np.log(clipped(risk)) - (1 - outcome) * np.log(1 - clipped(risk))
    return surprise


def _probabilities(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None) -> tuple[Floats, Floats, Floats]:
    outcome, risk, weights = weighted(weights, outcome=outcome, risk=risk)
    require_classes(outcome)
    require_probabilities(risk)
    return outcome, risk, weights


def _ranking(outcome: ArrayLike, risk: ArrayLike, weights: ArrayLike | None) -> Ranking:
    outcome, risk, weights = weighted(weights, outcome=outcome, risk=risk)
    require_classes(outcome)
    if not np.ptp(outcome[weights > 0]):
        which = "Every" if outcome[weights > 0][0] else "No"
        raise Undefined(f"{which} row has the event, so there is one class only, and nothing to rank it against.")
    order = np.argsort(-risk)
    return Ranking(outcome[order], weights[order][None], tie_starts(risk[order]))
