"""Weights by which the rows whose outcome is known stand in for those that were lost."""

import numpy as np

from featurestore.metrics.arguments import Floats, Mask


class FollowUp:
    """Each row leaves at its `time`: `lost`, or else with its outcome known. At a tie, the lost leave last."""

    def __init__(self, time: Floats, lost: Mask) -> None:
        self.time, self.lost = time, lost
        losses = np.unique(time[lost])
        # In order of leaving: before the first loss, at it, before the second, and so on.
        self._slot, self._slots = 2 * np.searchsorted(losses, time) + lost, 2 * len(losses) + 1

    def weights(self) -> Floats:
        """The inverse of the Kaplan-Meier chance of not having been lost yet, and 0 for a row that was."""
        weights: Floats = self.weigh(np.ones((1, len(self.time))))[0]
        return weights

    def weigh(self, counts: Floats) -> Floats:
        """The weights in several samples, each a line that says how often it has each row."""
        samples, slots = len(counts), self._slots
        places = self._slot + slots * np.arange(samples)[:, None]
        leaving = np.bincount(places.ravel(), counts.ravel(), samples * slots).reshape(samples, slots)
        present = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
        factors = np.zeros((samples, slots))
        factors[:, 0] = 1
        factors[:, 2::2] = (present[:, 1::2] / np.maximum(present[:, 2::2], 1)).cumprod(axis=1)
        weights: Floats = factors.take(self._slot, axis=1) * counts
        return weights
