"""Fit a model on earlier rows, and calibrate it on later ones."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from featurestore.errors import Error
from featurestore.evaluation import estimators
from featurestore.evaluation.cohort import Cohort, day_of, start_of
from featurestore.evaluation.encoding import Encodings, choose_encodings, design, encoder
from featurestore.metrics.arguments import Floats

log = logging.getLogger("featurestore")
_HELD_BACK = 0.2
_MOST_TREES, _PATIENCE = 400, 20


@dataclass(frozen=True)
class Recipe:
    """`model` is a name, a dotted path or an estimator. `encode` has the encodings that a user asks for."""

    predictors: Sequence[str]
    model: Any = "auto"
    encode: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    estimator: Any
    encodings: Encodings
    name: str = ""
    left_out: dict[str, str] = field(default_factory=dict)

    def predict(self, table: pa.Table) -> Floats:
        if not table.num_rows:
            return np.zeros(0)
        frame = design(table, self.encodings)
        with _blamed_on(self.name):
            raw = (
                self.estimator.predict_proba(frame)[:, 1]
                if is_classifier(self.estimator)
                else self.estimator.predict(frame)
            )
        return np.asarray(raw, np.float64).reshape(len(frame))

    def predict_rows(self, rows: Cohort) -> Floats:
        return self.predict(rows.columns(list(self.encodings)))


def why_unfit(rows: Cohort) -> str | None:
    """Why nothing can be learnt from these usable rows."""
    if reason := rows.why_unmeasurable():
        return reason
    if not np.ptp(known := rows["outcome"][~rows.lost]):
        return (
            f"`{rows.label}` is {bool(known[0]) if rows.is_binary else known[0]} in every row, so there is one class "
            "only"
        )
    return None


def fit(recipe: Recipe, train: Cohort) -> Model:
    """The rows are usable ones. Those whose outcome is unknown count through the others' weights."""
    if isinstance(recipe.model, str) and recipe.model in estimators.NAMES:
        return _fit(recipe, train, *_choose(recipe, train))
    estimator = estimators.own_estimator(recipe.model, train)
    return _fit(recipe, train, " ".join(repr(estimator).split()), estimator)


def _choose(recipe: Recipe, train: Cohort) -> tuple[str, Any]:
    """Try the models out on the end of train, having fitted them on what was known as it began."""
    linear = "logistic" if train.is_binary else "linear", estimators.linear(train.is_binary)
    boosting = estimators.boosting(train.is_binary)
    if recipe.model in ("logistic", "linear"):
        return linear
    earlier, later = held_back(train)
    if why_unfit(earlier) or why_unfit(later) or not _encodings(recipe, earlier)[0]:
        return linear if recipe.model == "auto" else ("boosting", boosting)
    trial = estimators.boosting(train.is_binary)
    trial.set_params(early_stopping=True, max_iter=_MOST_TREES, n_iter_no_change=_PATIENCE)
    boosted = _fit(recipe, earlier, "boosting", trial, stop_on=later)
    boosting.set_params(max_iter=max(int(np.argmax(trial.validation_score_)), 1))
    if recipe.model == "auto" and _error(_fit(recipe, earlier, *linear), later) <= _error(boosted, later):
        return linear[0], estimators.linear(train.is_binary)
    return "boosting", boosting


def held_back(rows: Cohort) -> tuple[Cohort, Cohort]:
    """What was known of the earlier rows as the latest fifth began, and that fifth."""
    origin = start_of(day_of(np.quantile(rows["start"], 1 - _HELD_BACK)))
    return rows.where(rows["start"] < origin).known_by(origin).usable, rows.where(rows["start"] >= origin)


def _error(model: Model, rows: Cohort) -> float:
    return float(np.average((model.predict_rows(rows) - rows["outcome"]) ** 2, weights=rows.weights))


def _encodings(recipe: Recipe, train: Cohort) -> tuple[Encodings, dict[str, str]]:
    return choose_encodings(train.where(~train.lost).columns(recipe.predictors), recipe.encode)


def _fit(recipe: Recipe, train: Cohort, name: str, estimator: Any, stop_on: Cohort | None = None) -> Model:
    encodings, left_out = _encodings(recipe, train)
    if not encodings:
        reasons = "".join(f"\n  {column}: {reason}" for column, reason in left_out.items())
        raise Error(f"There is no predictor to learn `{train.label}` from. Add a feature to the dataset.{reasons}")
    known = ~train.lost
    frame, outcome = design(train.columns(list(encodings)), encodings, train)[known], _outcome(train)[known]
    arguments = {estimators.weight_argument(estimator): train.weights[known]} if train.follow_up else {}
    with _blamed_on(name):
        if estimators.picks_own_columns(estimator):
            encode = _named_columns(encodings)
        else:
            encode = encoder(encodings, len(frame), takes_gaps=isinstance(estimator, estimators.BOOSTERS))
        numbers = encode.fit_transform(frame, outcome)
        if stop_on:
            later = encode.transform(design(stop_on.columns(list(encodings)), encodings))
            arguments |= {"X_val": later, "y_val": _outcome(stop_on), "sample_weight_val": stop_on.weights}
        estimator.fit(numbers, outcome, **arguments)
    return Model(Pipeline([("encode", encode), ("model", estimator)]), encodings, name, left_out)


def _named_columns(encodings: Encodings) -> Any:
    picked = ColumnTransformer([("columns", "passthrough", list(encodings))], verbose_feature_names_out=False)
    return picked.set_output(transform="pandas")


def _outcome(rows: Cohort) -> Any:
    return rows["outcome"].astype(int if rows.is_binary else float)


def calibrated(model: Model, rows: Cohort) -> Model:
    """With Platt scaling. The model itself is frozen, so the one fold only says which rows to use."""
    known = ~rows.lost
    every = np.arange(known.sum())
    calibrator = CalibratedClassifierCV(FrozenEstimator(model.estimator), method="sigmoid", cv=[(every, every)])
    frame = design(rows.columns(list(model.encodings)), model.encodings)[known]
    with _blamed_on(model.name):
        warnings.filterwarnings("ignore", ".*sample weights will only be used for the calibration")
        calibrator.fit(frame, _outcome(rows)[known], sample_weight=rows.weights[known])
    return replace(model, estimator=calibrator)


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        except ValueError as error:
            raise Error(f"The model {name} fails on these rows: {error}") from error
    for message in dict.fromkeys(str(warning.message).partition("\n")[0] for warning in caught):
        log.warning("%s: %s", name, message)
