"""The line through the log-odds of the risks that best fits the outcomes."""

import numpy as np

from featurestore.metrics.arguments import Floats

_NEAREST = float(np.finfo(float).eps)
_MOST_STEPS = 30


def clipped(risk: Floats) -> Floats:
    return np.clip(risk, _NEAREST, 1 - _NEAREST)


class Line:
    """`slope` is NaN if no line is best, as when the risks are all alike or part the outcomes perfectly."""

    def __init__(self, outcome: Floats, risk: Floats, weights: Floats) -> None:
        self._outcome, self._odds = outcome, np.log(clipped(risk) / (1 - clipped(risk)))
        self._intercept, self.slope = 0.0, 0.0
        with np.errstate(all="ignore"):
            for _ in range(_MOST_STEPS if np.ptp(self._odds[weights > 0]) > 1e-9 else 0):
                shift, turn = newton_step(np.array([term @ weights for term in self.terms()]))
                self._intercept, self.slope = self._intercept + float(shift), self.slope + float(turn)
                if abs(shift) + abs(turn) < 1e-7:
                    return
        self.slope = np.nan

    def terms(self) -> list[Floats]:
        """Each row's part in the likelihood's gradient and curvature."""
        fitted = 1 / (1 + np.exp(-self._intercept - self.slope * self._odds))
        miss, spread = self._outcome - fitted, fitted * (1 - fitted)
        return [miss, miss * self._odds, spread, spread * self._odds, spread * self._odds**2]


def newton_step(sums: Floats) -> tuple[Floats, Floats]:
    """The change to the intercept and the slope, from the weighted sums of the terms."""
    level, tilt, a, b, c = sums
    return (c * level - b * tilt) / (a * c - b * b), (a * tilt - b * level) / (a * c - b * b)
