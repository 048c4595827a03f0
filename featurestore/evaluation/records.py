"""What an evaluation finds, as the registry stores it. A new field needs a default, so that older runs still open."""

import datetime as dt
import math
from typing import Any

from pydantic import BaseModel, ConfigDict

from featurestore.errors import counted
from featurestore.metrics.resampling import Estimate
from featurestore.pages import notebook_table

LARGE_RISE = 0.1
"""In the share of a predictor's values that are missing."""
_SOONEST, _LATEST = dt.timedelta(days=30), dt.timedelta(days=365)


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True, protected_namespaces=())

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Figure(Record):
    """A value and its 95% interval. Each is None where it is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, estimate: Estimate) -> Figure:
        return cls(value=defined(estimate.value), low=defined(estimate.low), high=defined(estimate.high))

    @property
    def interval(self) -> str:
        return "" if self.low is None else f"{shown(self.low)} to {shown(self.high)}"

    def __format__(self, style: str) -> str:
        value, low, high = (shown(number, style) for number in (self.value, self.low, self.high))
        return value if self.low is None else f"{value} ({low} to {high})"

    def __str__(self) -> str:
        return format(self)


class Support(Record):
    """The rows behind some figures. `known` of them have an outcome, and `censored` count through weights."""

    rows: int
    first: dt.date | None
    last: dt.date | None
    known: int
    censored: int
    events: int | None
    competing: int | None
    median_follow_up_days: float | None

    def __str__(self) -> str:
        counts = {
            "outcomes": self.known,
            "events": self.events,
            "competing": self.competing,
            "censored": self.censored or None,
        }
        found = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count is not None)
        return f"{self.rows:,} rows from {self.first} to {self.last}, with {found}."


class Assessment(Record):
    name: str
    support: Support
    figures: dict[str, Figure] = {}
    changes: dict[str, Figure] = {}
    """For a period, since the first one."""
    cautions: list[str] = []
    withheld: str | None = None
    """Why there are no figures."""


class Mix(Record):
    """How some rows' predictors stand against train's."""

    name: str
    rows: int
    shift: dict[str, float]
    """The population stability index."""
    missing: dict[str, float]
    cold_start: dict[str, float]
    """By feature, the share of rows in which all its values are NULL, zero or false."""


class SetAside(Record):
    """The purged or the immature rows of a split, beside those whose label was observed."""

    split: str
    status: str
    rows: int
    kept_rows: int
    outcome: float | None
    """Their mean outcome, where it has become known since."""
    kept_outcome: float | None
    predicted: float | None
    kept_predicted: float | None
    differences: dict[str, float]
    """The largest, in standard deviations."""


class ModelCard(Record):
    name: str
    version: str
    encodings: dict[str, list[str]] = {}
    left_out: dict[str, str] = {}
    calibrated: bool = False
    fitted_through: dt.date | None = None
    """The last day that it can have learnt from."""
    unreleasable: str | None = None
    scikit_learn: str | None = None


class Look(Record):
    """A model that was measured on rows of these days. A backtest has no run."""

    run: int | None
    model_version: str
    first: dt.date
    last: dt.date


class Run(Record):
    number: int = 0
    created_at: str
    dataset: str
    label: str
    is_binary: bool
    is_time_to_event: bool
    snapshot_id: str
    folder: str
    files: dict[str, str] = {}
    """Each with its hash."""
    calendar: dict[str, Any]
    horizon: str
    versions: dict[str, str]
    """Of the dataset's query, the label and each feature that the model reads, with all that they read in turn."""
    feature_version: str
    label_version: str
    model: ModelCard
    split: str
    cluster: list[str]
    top: float
    train: Support
    baseline: float
    """The training rate or mean."""
    result: Assessment
    curves: dict[str, list[tuple[float, float]]]
    periods: list[Assessment]
    mixes: list[Mix]
    """Train, the whole split, and then each period."""
    set_aside: list[SetAside]
    subgroups: dict[str, list[Assessment]]
    earlier_looks: list[Look] = []
    """By other models, at this test period."""
    standing: str = ""
    """`in service`, or else the last decision about it. It is looked up whenever the run is listed."""
    reasons: list[str] = []
    """For that decision."""

    def _repr_html_(self) -> str:
        caption = f"Run {self.number}: {self.model.name} for `{self.label}`. On {self.split}: {self.result.support}"
        return notebook_table(caption, ("metric", "model, with its 95% interval", "baseline"), metric_rows(self))

    @property
    def due(self) -> dt.date:
        """When to evaluate again. The model was seen to hold for one split's length, and is trusted for as long."""
        first, last = map(dt.date.fromisoformat, self.calendar["splits"][self.split])
        last = min(last, dt.date.fromisoformat(self.calendar["data_through"]))
        return last + min(max(last - first + dt.timedelta(days=1), _SOONEST), _LATEST)

    @property
    def loss_name(self) -> str:
        return "Brier score" if self.is_binary else "mean squared error"

    @property
    def metrics(self) -> dict[str, float | None]:
        return {name: figure.value for name, figure in self.result.figures.items()}


class Fold(Record):
    origin: dt.date
    train: Support
    model: str | None
    result: Assessment


class Backtest(Record):
    dataset: str
    label: str
    is_binary: bool
    snapshot_id: str
    folds: list[Fold]


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def shown(value: float | None, style: str = "") -> str:
    if value is None:
        return "undefined"
    size = abs(value)
    return format(
        value, style or (",.0f" if size >= 1000 else ".1f" if size >= 10 else ".2g" if 0 < size < 0.001 else ".3f")
    )


def seen_by(looks: list[Look]) -> str:
    which = ", ".join(f"run {look.run}" if look.run else "a backtest" for look in looks[:5]) + ", and more" * (
        len(looks) > 5
    )
    return f"This test period has also been seen by {counted(len(looks), 'other model')} ({which})."


def metric_rows(run: Run) -> list[tuple[str, Figure, str]]:
    """Each metric's name, its figure, and what the baseline gets."""
    figures, top = run.result.figures, f"in the top {run.top * 100:g}%"
    baselines = {
        name.removeprefix("baseline_"): figures[name].value for name in figures if name.startswith("baseline_")
    }
    baselines |= {"roc_auc": 0.5, "pr_auc": figures["observed"].value, "recall_at_top": run.top, "lift_at_top": 1}
    baselines |= {"skill": 0, "r2": 0, "predicted": run.baseline}
    names = {
        "roc_auc": "ROC-AUC",
        "pr_auc": "PR-AUC",
        "recall_at_top": f"Recall {top}",
        "lift_at_top": f"Lift {top}",
        "log_loss": "Log loss",
        "brier_score": "Brier score",
        "skill": "Brier skill",
        "mae": "MAE",
        "rmse": "RMSE",
        "r2": "R² against the training mean",
        "observed": "Observed (Aalen-Johansen)" if run.is_time_to_event else "Observed",
        "predicted": "Predicted",
        "observed_over_expected": "Observed over predicted",
        "observed_minus_expected": "Observed minus predicted",
        "calibration_slope": "Calibration slope",
    }
    return [
        (title, figures[name], shown(baselines[name]) if name in baselines else "")
        for name, title in names.items()
        if name in figures
    ]
