"""Metrics for a numeric `outcome`."""

import numpy as np
from numpy.typing import ArrayLike
lazy from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from featurestore.metrics.arguments import Floats, Undefined, columns
from featurestore.metrics.resampling import RESAMPLES, Estimate, bootstrap, cluster_codes, weighted_means


def mae(outcome: ArrayLike, prediction: ArrayLike) -> float:
    return float(mean_absolute_error(*columns(outcome=outcome, prediction=prediction)))


def rmse(outcome: ArrayLike, prediction: ArrayLike) -> float:
    return float(root_mean_squared_error(*columns(outcome=outcome, prediction=prediction)))


def r2(outcome: ArrayLike, prediction: ArrayLike, *, training_mean: float) -> float:
    """Against the training mean. The usual R² takes these rows' own mean, which no one knew in advance."""
    if not (baseline := rmse(outcome, np.full(np.shape(outcome), training_mean))):
        raise Undefined("Every outcome equals the training mean, so there is nothing to explain.")
    return 1 - (rmse(outcome, prediction) / baseline) ** 2


def intervals(
    outcome: ArrayLike,
    prediction: ArrayLike,
    *,
    training_mean: float,
    clusters: ArrayLike | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Estimate]:
    """Every metric, with its interval. Whole `clusters` are resampled."""
    outcome, prediction = columns(outcome=outcome, prediction=prediction)
    miss, baseline_miss = np.abs(outcome - prediction), np.abs(outcome - training_mean)
    by_row = np.array([outcome, prediction, miss, miss**2, baseline_miss, baseline_miss**2])

    def statistics(counts: Floats) -> dict[str, Floats]:
        observed, predicted, absolute, squared, baseline_absolute, baseline_squared = weighted_means(by_row, counts)
        return {
            "observed": observed,
            "predicted": predicted,
            "mae": absolute,
            "rmse": np.sqrt(squared),
            "r2": 1 - squared / baseline_squared,
            "observed_minus_expected": observed - predicted,
            "baseline_mae": baseline_absolute,
            "baseline_rmse": np.sqrt(baseline_squared),
        }

    return bootstrap(statistics, cluster_codes(clusters, len(outcome)), resamples, seed)
