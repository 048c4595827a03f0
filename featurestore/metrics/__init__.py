"""Metrics, as pure functions over arrays.

Those at this level take `time` and `event`, where 0 is censored, 1 is the target, and 2 and up compete with it. Those
in `binary` and `numeric` take outcomes that are known, with optional weights.
"""

from featurestore.metrics import binary, numeric
from featurestore.metrics.arguments import Undefined
from featurestore.metrics.resampling import Estimate
from featurestore.metrics.survival import (
    ASSUMPTIONS,
    brier_score,
    censoring_weights,
    cumulative_incidence,
    intervals,
    roc_auc,
)

__all__ = [
    "ASSUMPTIONS",
    "Estimate",
    "Undefined",
    "binary",
    "brier_score",
    "censoring_weights",
    "cumulative_incidence",
    "intervals",
    "numeric",
    "roc_auc",
]
