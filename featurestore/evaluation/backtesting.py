"""Fit again at several origins, each time on only what was known then, and measure up to the next."""

import datetime as dt
import itertools
import logging
from collections.abc import Sequence

import numpy as np

from featurestore.errors import Error
from featurestore.evaluation.assessing import Assessor, support_of
from featurestore.evaluation.cohort import Cohort, day_of, start_of
from featurestore.evaluation.evaluating import with_predictions
from featurestore.evaluation.fitting import Recipe, fit, why_unfit
from featurestore.evaluation.records import Assessment, Backtest, Fold
from featurestore.evaluation.study import Study

log = logging.getLogger("featurestore")
ORIGINS = 4
_FIRST_TRAIN = 0.5


def backtest(
    study: Study, cohort: Cohort, recipe: Recipe, origins: Sequence[dt.date], cluster: Sequence[str], final: bool
) -> Backtest:
    """The cohort's labels are not purged. Unless it is `final`, nothing from the test split's first day on is seen."""
    if "test" in study.splits and not final:
        barrier = start_of(study.splits["test"][0])
        cohort = cohort.where(cohort["start"] < barrier).known_by(barrier)
        for origin in (origin for origin in origins if start_of(origin) >= barrier):
            raise Error(f"The origin {origin} is not before the test split. Choose an earlier one, or add --final.")
    if reason := why_unfit(cohort.usable):
        raise Error(f"{study.dataset} cannot be backtested: {reason}. Check the label and the calendar.")
    starts = sorted({start_of(origin) for origin in origins or _even_origins(cohort)})
    folds = [
        _fold(cohort, recipe, study.cluster(cluster), origin, end)
        for origin, end in itertools.pairwise([*starts, np.iinfo(np.int64).max])
    ]
    return Backtest(
        dataset=study.dataset,
        label=cohort.label,
        is_binary=cohort.is_binary,
        snapshot_id=study.manifest["id"],
        folds=folds,
    )


def _even_origins(cohort: Cohort) -> list[dt.date]:
    """The later half of the rows that have a label, in equal parts."""
    observed = cohort["start"][cohort.having("status", "observed")]
    return [day_of(time) for time in np.quantile(observed, np.linspace(_FIRST_TRAIN, 1, ORIGINS, endpoint=False))]


def _fold(cohort: Cohort, recipe: Recipe, cluster: Sequence[str], origin: int, end: int) -> Fold:
    day = day_of(origin)
    log.info("Fitting %s at %s", cohort.label, day)
    train = cohort.where(cohort["start"] < origin).known_by(origin)
    rows = cohort.where((cohort["start"] >= origin) & (cohort["start"] < end))
    if reason := why_unfit(train.usable):
        result = Assessment(name=str(day), support=support_of(rows), withheld=f"before it, {reason}")
        return Fold(origin=day, train=support_of(train), model=None, result=result)
    model = fit(recipe, train.usable)
    result = Assessor(train.usable.mean, cluster).assess(str(day), with_predictions(rows, model.predict_rows(rows)))[0]
    return Fold(origin=day, train=support_of(train), model=model.name, result=result)
