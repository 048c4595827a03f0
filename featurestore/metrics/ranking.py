"""Measures of order, for rows that are sorted once and weighted many times over."""

import numpy as np
from numpy.typing import NDArray

from featurestore.metrics.arguments import Floats


def tie_starts(risk: Floats) -> NDArray[np.intp]:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.r_[True, risk[1:] != risk[:-1]])


class Ranking:
    """Rows are in falling order of risk. `weights` has a line for each sample, and so has each result."""

    def __init__(self, outcome: Floats, weights: Floats, starts: NDArray[np.intp]) -> None:
        events = weights * outcome
        if len(starts) < len(outcome):
            events, weights = (np.add.reduceat(values, starts, axis=1) for values in (events, weights))
        self._events, self._rows = events, weights
        self.events_so_far, self.rows_so_far = events.cumsum(axis=1), weights.cumsum(axis=1)
        self._all_events, self._all_rows = self.events_so_far[:, -1], self.rows_so_far[:, -1]

    def roc_auc(self) -> Floats:
        controls = self._rows - self._events
        outranked = np.vecdot(controls, self.events_so_far) - np.vecdot(controls, self._events) / 2
        auc: Floats = outranked / (self._all_events * controls.sum(axis=1))
        return auc

    def pr_auc(self) -> Floats:
        precision = self.events_so_far / np.maximum(self.rows_so_far, np.finfo(float).tiny)
        average: Floats = np.vecdot(self._events, precision) / self._all_events
        return average

    def recall(self, top: float) -> Floats:
        """Rows that tie at the edge are in by the same fraction each."""
        room = top * self._all_rows
        edge = np.arange(len(room)), (self.rows_so_far >= room[:, None]).argmax(axis=1)
        outside = (self.rows_so_far[edge] - room) / self._rows[edge]
        recall: Floats = (self.events_so_far[edge] - outside * self._events[edge]) / self._all_events
        return recall
