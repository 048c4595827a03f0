"""Fit a model on earlier rows, and calibrate it on later ones."""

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
from featurestore.evaluation.assessing import rarer_class, support_of
from featurestore.evaluation.cohort import Cohort, day_of, start_of
from featurestore.evaluation.encoding import Encodings, choose_encodings, design, encoder
from featurestore.metrics.arguments import Floats

log = logging.getLogger("featurestore")
_HELD_BACK = 0.2
_MOST_TREES, _PATIENCE = 400, 20
_ENOUGH_ROWS, _ENOUGH_RARE, _LEAST_SHARE = 40_000, 4_000, 0.25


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

    def unseen(self, table: pa.Table) -> dict[str, list[str]]:
        """The values that train lacked, by column, where it had so few that a new one is a surprise."""
        pipeline = self.estimator.estimator if isinstance(self.estimator, CalibratedClassifierCV) else self.estimator
        one_hot = pipeline.named_steps["encode"].named_transformers_.get("category")
        if one_hot is None:
            return {}
        frame = design(table, {name: self.encodings[name] for name in one_hot.feature_names_in_})
        known = zip(one_hot.feature_names_in_, one_hot.categories_, strict=True)
        return {name: new for name, values in known if (new := sorted({*frame[name].unique()} - {*values}))}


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
        name, estimator = _choose(recipe, train)
    else:
        estimator = estimators.own_estimator(recipe.model, train)
        name = " ".join(repr(estimator).split())
    lesson = _Lesson(recipe, train)
    if not lesson.encodings:
        reasons = "".join(f"\n  {column}: {reason}" for column, reason in lesson.left_out.items())
        raise Error(f"There is no predictor to learn `{train.label}` from. Add a feature to the dataset.{reasons}")
    return lesson.teach(name, estimator)


def _choose(recipe: Recipe, train: Cohort) -> tuple[str, Any]:
    """Try the models out on the end of train, having fitted them on what was known as it began."""
    is_binary = train.is_binary
    linear = "logistic" if is_binary else "linear", estimators.linear(is_binary)
    if recipe.model in ("logistic", "linear"):
        return linear
    earlier, later = held_back(train)
    sample = _thinned(earlier)
    trees = _trees_that_win(recipe, sample, later)
    # Boosting gains more from more rows, so a loss on a sample settles nothing.
    if trees is None and len(sample) < len(earlier):
        trees = _trees_that_win(recipe, earlier, later)
    if trees is not None:
        return "boosting", estimators.boosting(is_binary).set_params(max_iter=trees)
    return linear if recipe.model == "auto" else ("boosting", estimators.boosting(is_binary))


def _trees_that_win(recipe: Recipe, earlier: Cohort, later: Cohort) -> int | None:
    """The best number of trees. None if there can be no trial, or a linear model may be chosen and does as well."""
    if why_unfit(earlier) or why_unfit(later) or not (lesson := _Lesson(recipe, earlier)).encodings:
        return None
    trial = estimators.boosting(earlier.is_binary)
    trial.set_params(early_stopping=True, max_iter=_MOST_TREES, n_iter_no_change=_PATIENCE)
    boosted = lesson.teach("boosting", trial, stop_on=later)
    if recipe.model == "auto":
        rival = lesson.teach("linear", estimators.linear(earlier.is_binary))
        if _error(rival, later) <= _error(boosted, later):
            return None
    return max(int(np.argmax(trial.validation_score_)), 1)


def _thinned(rows: Cohort) -> Cohort:
    """Enough of the rows to choose a model by. Few are dropped where the rarer class is small."""
    rare = rarer_class(support_of(rows))
    share = max(_LEAST_SHARE, _ENOUGH_ROWS / max(len(rows), 1), _ENOUGH_RARE / max(rare, 1))
    return rows.where(np.random.default_rng(0).random(len(rows)) < share)


def held_back(rows: Cohort) -> tuple[Cohort, Cohort]:
    """What was known of the earlier rows as the latest fifth began, and that fifth."""
    origin = start_of(day_of(np.quantile(rows["start"], 1 - _HELD_BACK)))
    return rows.where(rows["start"] < origin).known_by(origin).usable, rows.where(rows["start"] >= origin)


def _error(model: Model, rows: Cohort) -> float:
    return float(np.average((model.predict_rows(rows) - rows["outcome"]) ** 2, weights=rows.weights))


class _Lesson:
    """Training rows, made ready once for any number of estimators."""

    def __init__(self, recipe: Recipe, train: Cohort) -> None:
        known = train.where(~train.lost)
        table = known.columns(recipe.predictors)
        self.encodings, self.left_out = choose_encodings(table, recipe.encode)
        self._weights, self._is_weighted = train.weights[~train.lost], train.follow_up is not None
        self._frame = design(table, self.encodings, (known["as_of"], known["known_at"], self._weights))
        self._outcome = _outcome(known)

    def teach(self, name: str, estimator: Any, stop_on: Cohort | None = None) -> Model:
        encodings = self.encodings
        arguments = {estimators.weight_argument(estimator): self._weights} if self._is_weighted else {}
        with _blamed_on(name):
            if estimators.picks_own_columns(estimator):
                encode = _named_columns(encodings)
            else:
                encode = encoder(encodings, len(self._frame), takes_gaps=isinstance(estimator, estimators.BOOSTERS))
            numbers = encode.fit_transform(self._frame, self._outcome)
            if stop_on:
                later = encode.transform(design(stop_on.columns(list(encodings)), encodings))
                arguments |= {"X_val": later, "y_val": _outcome(stop_on), "sample_weight_val": stop_on.weights}
            estimator.fit(numbers, self._outcome, **arguments)
        return Model(Pipeline([("encode", encode), ("model", estimator)]), encodings, name, self.left_out)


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
