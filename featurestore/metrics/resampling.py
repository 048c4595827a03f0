"""The bootstrap, with the model fixed. A sample is not a copy of rows, but a count of how often each was drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd

from featurestore.metrics.arguments import Floats, Undefined
from featurestore.storage.parallel import in_parallel

RESAMPLES = 1000
_CELLS_AT_ONCE = 2**16
_LEAST_DEFINED = 0.9
Statistics = Callable[[Floats], dict[str, Floats]]


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% percentile interval. Each is NaN where it is undefined."""

    value: float
    draws: Floats = field(repr=False, compare=False)
    low: float = field(init=False)
    high: float = field(init=False)

    def __post_init__(self) -> None:
        defined = self.draws[np.isfinite(self.draws)]
        enough = len(defined) > max(_LEAST_DEFINED * len(self.draws), 1) and np.isfinite(self.value)
        low, high = np.quantile(defined, [0.025, 0.975]) if enough else (np.nan, np.nan)
        vars(self).update(low=float(low), high=float(high))

    def minus(self, other: Estimate) -> Estimate:
        """For two sets of rows, resampled with different seeds, or for the same rows with the same seed."""
        shared = min(len(self.draws), len(other.draws))
        return Estimate(self.value - other.value, self.draws[:shared] - other.draws[:shared])


def cluster_codes(clusters: ArrayLike | None, rows: int) -> NDArray[np.intp]:
    if clusters is None:
        return np.arange(rows)
    codes: NDArray[np.intp] = pd.factorize(pd.Series(clusters), use_na_sentinel=False)[0]
    if len(codes) != rows:
        raise Undefined(f"`clusters` has {len(codes):,} values, and there are {rows:,} rows.")
    return codes


def bootstrap(statistics: Statistics, codes: NDArray[np.intp], resamples: int, seed: int) -> dict[str, Estimate]:
    """Whole clusters are drawn. Their codes run from 0 with no gap."""
    clusters, size = int(codes.max()) + 1, max(_CELLS_AT_ONCE // len(codes), 1)
    resamples = resamples if clusters > 1 else 0

    def measure(counts: Floats) -> dict[str, Floats]:
        with np.errstate(all="ignore"):
            return statistics(counts)

    def resample(start: int) -> dict[str, Floats]:
        samples = min(size, resamples - start)
        drawn = np.random.default_rng([seed, start]).integers(0, clusters, (samples, clusters))
        drawn += clusters * np.arange(samples)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=samples * clusters).reshape(samples, clusters)
        return measure(counts.take(codes, axis=1).astype(np.float64))

    whole, batches = measure(np.ones((1, len(codes)))), in_parallel(resample, range(0, resamples, size))
    return {
        name: Estimate(float(value[0]), np.concatenate([batch[name] for batch in batches] or [np.zeros(0)]))
        for name, value in whole.items()
    }


def weighted_means(columns: Floats, weights: Floats) -> Floats:
    """A line for each column, with a value for each sample. BLAS would start threads of its own inside ours."""
    means: Floats = np.einsum("cr,sr->cs", columns, weights) / weights.sum(axis=1)
    return means
