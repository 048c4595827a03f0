"""The estimators on offer, and what is asked of any other."""

import pkgutil
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from featurestore.errors import Error, did_you_mean
from featurestore.evaluation.cohort import Cohort

BOOSTERS = HistGradientBoostingClassifier, HistGradientBoostingRegressor
NAMES = ("auto", "boosting", "logistic", "linear")


def boosting(is_binary: bool) -> Any:
    # Its own early stopping would hold out random rows.
    return BOOSTERS[not is_binary](
        learning_rate=0.06, max_leaf_nodes=15, l2_regularization=1, early_stopping=False, random_state=0
    )


def linear(is_binary: bool) -> Any:
    return LogisticRegression(solver="newton-cholesky") if is_binary else Ridge()


def own_estimator(model: Any, cohort: Cohort) -> Any:
    """An unfitted copy of a user's estimator, or one of the class that a dotted path names."""
    try:
        estimator = clone(_imported(model) if isinstance(model, str) else model)
    except TypeError:
        raise Error(
            f"{model!r} is not a scikit-learn estimator. Give an instance of one, or `boosting` or `logistic`."
        ) from None
    name = type(last_step(estimator)).__name__
    if cohort.is_binary and not hasattr(estimator, "predict_proba"):
        raise Error(
            f"`{cohort.label}` is a yes or a no, and {name} gives no probabilities. Choose a classifier that does."
        )
    if not cohort.is_binary and is_classifier(estimator):
        raise Error(f"`{cohort.label}` is a number, and {name} is a classifier. Choose a regressor.")
    for key, value in estimator.get_params().items():
        own = key.rpartition("__")[2]
        if (own == "early_stopping" and value is True) or (own == "cv" and (value is None or isinstance(value, int))):
            cure = "Turn it off." if value is True else "Set it to a `TimeSeriesSplit`: the rows come in order of time."
            raise Error(f"With `{key}={value}`, {name} would use folds that ignore time. {cure}")
        if own == "early_stopping" and value == "auto":
            estimator.set_params(**{key: False})
        elif own == "random_state" and value is None:
            estimator.set_params(**{key: 0})
    return estimator


def _imported(path: str) -> Any:
    if "." not in path:
        raise Error(f"There is no model `{path}`. {did_you_mean(path, NAMES)} Or give an estimator's dotted path.")
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise Error(
            f"The model `{path}` cannot be imported: {error}. Check the path, and that it is installed."
        ) from None
    return found() if isinstance(found, type) else found


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def picks_own_columns(estimator: Any) -> bool:
    return isinstance(estimator, Pipeline) and isinstance(estimator[0], ColumnTransformer)


def weight_argument(estimator: Any) -> str:
    """The name under which `fit` takes weights."""
    if isinstance(estimator, Pipeline):
        return f"{estimator.steps[-1][0]}__{weight_argument(estimator[-1])}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise Error(f"Some rows are censored, and {type(estimator).__name__} takes no weights. Choose one that does.")
    return "sample_weight"
