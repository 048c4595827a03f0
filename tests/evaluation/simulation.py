"""Competing risks with a known truth. `python -m tests.evaluation.simulation` prints bias and coverage."""

import sys

import numpy as np

from featurestore import metrics

HORIZON = 2.0
METRICS = ("observed", "brier_score", "roc_auc", "calibration_slope", "pr_auc", "recall_at_top")


def sample(rng, rows, group_size=1):
    """Rows of one group share their hazard and half their luck. `risk` is the true one."""
    groups = np.arange(rows) // group_size
    hazard, rival = 0.15 * np.exp(rng.normal(size=rows)[groups]), 0.15
    luck = rng.exponential(size=(2, rows))
    luck = np.where(rng.random(rows) < 0.5, luck, luck[:, groups * group_size])
    target, other, loss = luck[0] / hazard, luck[1] / rival, rng.exponential(1 / 0.3, rows)
    ending = np.minimum(target, other)
    return {
        "time": np.minimum(ending, loss),
        "event": np.where(loss < ending, 0, np.where(target < other, 1, 2)),
        "risk": hazard / (hazard + rival) * (1 - np.exp(-(hazard + rival) * HORIZON)),
        "outcome": (target < other) & (target <= HORIZON),
        "groups": groups,
    }


def values(estimates):
    return np.array([estimates[name].value for name in METRICS])


def truth():
    everyone = sample(np.random.default_rng(0), 1_000_000)
    return values(metrics.binary.intervals(everyone["outcome"], everyone["risk"], resamples=0))


def trials(count, rows, resamples, group_size=1):
    """For each metric: the bias with weights, the bias of complete cases, and the coverage."""
    rng, true, found = np.random.default_rng(1), truth(), []
    for seed in range(count):
        data = sample(rng, rows, group_size)
        time, event, risk = data["time"], data["event"], data["risk"]
        estimates = metrics.intervals(
            time, event, risk, horizon=HORIZON, clusters=data["groups"], resamples=resamples, seed=seed
        )
        complete = (event > 0) | (time > HORIZON)
        naive = metrics.binary.intervals(data["outcome"][complete], risk[complete], resamples=0)
        covered = [
            estimates[name].low <= value <= estimates[name].high for name, value in zip(METRICS, true, strict=True)
        ]
        found.append([values(estimates) - true, values(naive) - true, covered])
    return dict(zip(METRICS, np.mean(found, axis=0).T, strict=True))


if __name__ == "__main__":
    for size in (1, 5):
        print(f"groups of {size}: bias, complete-case bias, coverage")
        for name, (bias, naive, coverage) in trials(
            int(sys.argv[1]) if sys.argv[1:] else 1000, 1500, 1000, size
        ).items():
            print(f"  {name:<20}{bias:+.4f}  {naive:+.4f}  {coverage:.1%}")
