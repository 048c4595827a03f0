"""Metrics at a horizon, under censoring and competing events. A competing event is a control, never censoring."""

import numpy as np
from numpy.typing import ArrayLike

from featurestore.metrics import binary
from featurestore.metrics.arguments import Floats, Undefined, columns
from featurestore.metrics.follow_up import FollowUp
from featurestore.metrics.resampling import RESAMPLES, Estimate

ASSUMPTIONS = (
    "Being lost to follow-up says nothing about a row's outcome or its predicted risk. If it does, figures are biased.",
    "A competing event rules the target out, so its row is a control.",
)


def censoring_weights(time: ArrayLike, event: ArrayLike, *, horizon: float) -> Floats:
    """The inverse probability of not being censored, and 0 for a row whose outcome at the horizon is unknown."""
    return _at_horizon(time, event, horizon)[1].weights()


def cumulative_incidence(time: ArrayLike, event: ArrayLike, *, horizon: float) -> float:
    """The Aalen-Johansen risk of the target by the horizon, which is the rate under censoring weights."""
    outcome, follow_up = _at_horizon(time, event, horizon)
    return float(np.average(outcome, weights=follow_up.weights()))


def brier_score(time: ArrayLike, event: ArrayLike, risk: ArrayLike, *, horizon: float) -> float:
    outcome, follow_up = _at_horizon(time, event, horizon)
    return binary.brier_score(outcome, risk, follow_up.weights())


def roc_auc(time: ArrayLike, event: ArrayLike, risk: ArrayLike, *, horizon: float) -> float:
    """Cases had the target by the horizon. Controls are everyone else whose outcome is known."""
    outcome, follow_up = _at_horizon(time, event, horizon)
    return binary.roc_auc(outcome, risk, follow_up.weights())


def intervals(
    time: ArrayLike,
    event: ArrayLike,
    risk: ArrayLike,
    *,
    horizon: float,
    base_rate: float | None = None,
    top: float = binary.TOP,
    clusters: ArrayLike | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Estimate]:
    """As `binary.intervals`. `observed` is the cumulative incidence."""
    outcome, follow_up = _at_horizon(time, event, horizon)
    return binary.intervals(
        outcome,
        risk,
        base_rate=base_rate,
        top=top,
        clusters=clusters,
        resamples=resamples,
        seed=seed,
        follow_up=follow_up,
    )


def _at_horizon(time: ArrayLike, event: ArrayLike, horizon: float) -> tuple[Floats, FollowUp]:
    time, event = columns(time=time, event=event)
    if time.min() < 0 or not 0 <= horizon < np.inf:
        raise Undefined("`time` and `horizon` are lengths of follow-up, so they must be finite and not negative.")
    if event.min() < 0 or (event != np.floor(event)).any():
        raise Undefined("`event` must be 0 for censored, 1 for the target, and 2 and up for competing events.")
    longest, censored = time.max(), event == 0
    if longest < horizon and censored.any():
        cure = "Choose a horizon no longer than that, or wait for more data."
        raise Undefined(f"Follow-up does not support a horizon of {horizon:g}: the longest is {longest:g}. {cure}")
    # Where follow-up stops at the horizon, as a snapshot's does, a row that got there is a control.
    lost = censored & (time <= horizon if longest > horizon else time < horizon)
    outcome = ((event == 1) & (time <= horizon)).astype(np.float64)
    return outcome, FollowUp(np.minimum(time, np.nextafter(horizon, np.inf)), lost)
