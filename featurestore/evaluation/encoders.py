"""Encodings that scikit-learn lacks. Saved models name these classes and hold their attributes, so both must stay."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from featurestore.metrics.arguments import Floats
from featurestore.storage.arrays import Array

_PRIOR_ROWS = 20


class _Lookup(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each category of the first column a number. The last of `values_` is for one that was never seen."""

    categories_: list[str]
    values_: Floats

    def _learn_categories(self, frame: pd.DataFrame) -> Array:
        codes, categories = pd.factorize(frame.iloc[:, 0])
        self.categories_ = list(categories)
        return np.asarray(codes)

    def transform(self, frame: pd.DataFrame) -> Floats:
        values: Floats = self.values_[pd.Index(self.categories_).get_indexer(frame.iloc[:, 0]), None]
        return values


class FrequencyEncoder(_Lookup):
    """A category's share of the training rows."""

    def fit(self, frame: pd.DataFrame, outcome: object = None) -> Self:
        self.values_ = np.r_[np.bincount(self._learn_categories(frame)) / len(frame), 0]
        return self


class ForwardTargetEncoder(_Lookup):
    """How far a category's mean outcome lies from the overall one, shrunk towards it.

    The columns are the category, `as_of`, when the label was known, and a weight. A training row is encoded from only
    the labels known by its own `as_of`, where scikit-learn's encoder would take them from random folds.
    """

    def fit(self, frame: pd.DataFrame, outcome: Floats) -> Self:
        self.fit_transform(frame, outcome)
        return self

    def fit_transform(self, frame: pd.DataFrame, outcome: Floats) -> Floats:
        codes, (as_of, known_at, weights) = self._learn_categories(frame), frame.iloc[:, 1:].to_numpy().T
        terms = np.array([weights * outcome, weights])
        in_all: Array = np.array([np.bincount(codes, term) for term in terms])
        self.values_ = np.r_[_shrunk(in_all, terms.sum(axis=1)), 0]
        ranks = np.unique(np.r_[as_of, known_at], return_inverse=True)[1].reshape(2, -1)
        own, overall = (_known_so_far(terms, groups, *ranks) for groups in (codes, np.zeros_like(codes)))
        return _shrunk(own, overall)[:, None]


def _known_so_far(terms: Floats, groups: Array, asked: Array, known: Array) -> Floats:
    """For each row, the sums over its group's rows that are known when it asks."""
    firsts = groups * 2 * len(groups)
    order = np.argsort(firsts + known, kind="stable")
    keys, running = (firsts + known)[order], np.c_[np.zeros(len(terms)), terms[:, order].cumsum(axis=1)]
    sums: Floats = (
        running[:, np.searchsorted(keys, firsts + asked, "right")] - running[:, np.searchsorted(keys, firsts)]
    )
    return sums


def _shrunk(own: Floats, overall: Floats) -> Floats:
    """Each has a sum of outcomes, and then a sum of weights."""
    gap: Floats = (own[0] - own[1] * overall[0] / np.maximum(overall[1], 1)) / (own[1] + _PRIOR_ROWS)
    return gap
