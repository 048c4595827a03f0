"""What callers give a metric, as arrays that it can trust."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from featurestore.errors import Error

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Undefined(Error, ValueError):
    """The metric has no value for these arguments."""


def columns(**arrays: ArrayLike) -> list[Floats]:
    """Finite numbers, the same count of each, and at least one."""
    found = [_column(name, values) for name, values in arrays.items()]
    if len({len(values) for values in found}) > 1:
        lengths = ", ".join(f"`{name}` has {len(values):,}" for name, values in zip(arrays, found, strict=True))
        raise Undefined(f"Each argument needs a value for each row, but {lengths}.")
    if not len(found[0]):
        raise Undefined("There are no rows to measure.")
    return found


def _column(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values, np.float64)
    except TypeError, ValueError:
        raise Undefined(f"`{name}` must hold numbers, with none missing.") from None
    if array.ndim != 1:
        raise Undefined(f"`{name}` must be one column of numbers, and its shape is {array.shape}.")
    if not np.isfinite(array).all():
        raise Undefined(f"`{name}` has missing or infinite values. Fill them in, or leave those rows out.")
    return array


def weighted(weights: ArrayLike | None, **arrays: ArrayLike) -> list[Floats]:
    """The columns, and then the weights."""
    if weights is None:
        found = columns(**arrays)
        return [*found, np.ones(len(found[0]))]
    found = columns(**arrays, weights=weights)
    if found[-1].min() < 0 or not found[-1].any():
        raise Undefined("`weights` must not be negative, and some must be above zero.")
    return found


def require_classes(outcome: Floats) -> None:
    if not ((outcome == 0) | (outcome == 1)).all():
        raise Undefined("`outcome` must hold only true and false, or 1 and 0.")


def require_probabilities(risk: Floats) -> None:
    if risk.min() < 0 or risk.max() > 1:
        raise Undefined(f"`risk` must hold probabilities, and it runs from {risk.min():g} to {risk.max():g}.")


def require_share(top: float) -> None:
    if not 0 < top <= 1:
        raise Undefined(f"`top` is a share of the rows, such as 0.2, and not {top:g}.")
