"""Random draws that repeat on every platform and version of Python.

Python promises a stable sequence for `random()` alone, not for `gauss`, `choice` or `randrange`. The last bit of
`math.exp` depends on the C library, and that of `sum` on the version. So all here is `random()` and plain arithmetic.
"""

import math
import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def exp(x: float) -> float:
    """Close to e to the x, as (1 + x/1024) to the 1024."""
    power = 1 + x / 1024
    for _ in range(10):
        power *= power
    return power


class Chance:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def happens(self, probability: float) -> bool:
        return self._random() < probability

    def happens_at_log_odds(self, log_odds: float) -> bool:
        return self.happens(1 / (1 + exp(-log_odds)))

    def integer(self, low: int, high: int) -> int:
        """From `low` through `high`."""
        return low + int(self._random() * (high - low + 1))

    def normal(self, mean: float = 0, spread: float = 1) -> float:
        """Twelve uniform draws add up to nearly a normal one, of variance 1."""
        return mean + spread * (math.fsum(self._random() for _ in range(12)) - 6)

    def skewed(self, median: float, spread: float) -> float:
        """Log-normal: positive, with a long tail."""
        return median * exp(self.normal(0, spread))

    def one_of(self, items: Sequence[Item]) -> Item:
        return items[self.integer(0, len(items) - 1)]

    def weighted(self, weights: Mapping[Item, float]) -> Item:
        left = self._random() * math.fsum(weights.values())
        for item, weight in weights.items():
            left -= weight
            if left < 0:
                return item
        return list(weights)[-1]
