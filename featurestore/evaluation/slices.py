"""One frozen model, period by period and subgroup by subgroup."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from featurestore.definitions.durations import DAY
from featurestore.errors import Error
from featurestore.evaluation.assessing import Assessor, rarer_class, support_of
from featurestore.evaluation.cohort import Cohort, start_of
from featurestore.evaluation.encoding import categories
from featurestore.evaluation.records import Assessment, Figure
from featurestore.metrics.resampling import Estimate

_MOST_PERIODS = 8
_FEW_VALUES, _MOST_VALUES = 12, 100
_LEAST_ROWS, _LEAST_EVENTS = 50, 10
_CHANGES = ("observed", "predicted", "roc_auc", "rmse")
Days = Sequence[str]


def by_period(rows: Cohort, named: Mapping[str, Days], split: Days) -> dict[str, Cohort]:
    """The named periods that the split reaches or, if there are none, its calendar months, quarters or years."""
    periods = {name: days for name, days in named.items() if days[0] <= split[1] and days[1] >= split[0]}
    for unit in () if periods else "MQY":
        spans = pd.period_range(*split, freq=unit)
        periods = {str(span): (str(span.start_time.date()), str(span.end_time.date())) for span in spans}
        if len(periods) <= _MOST_PERIODS:
            break
    return {
        name: rows.where((rows["start"] >= start_of(first)) & (rows["start"] < start_of(last) + DAY))
        for name, (first, last) in sorted(periods.items(), key=lambda period: period[1][0])
    }


def assess_periods(assessor: Assessor, periods: Mapping[str, Cohort]) -> list[Assessment]:
    """Each is resampled on its own, and compared with the first that has figures."""
    assessments: list[Assessment] = []
    first: dict[str, Estimate] = {}
    for seed, (name, rows) in enumerate(periods.items(), 1):
        assessment, estimates = assessor.assess(name, rows, seed)
        shared = [metric for metric in _CHANGES if metric in first and metric in estimates]
        assessment.changes = {metric: Figure.of(estimates[metric].minus(first[metric])) for metric in shared}
        assessments.append(assessment)
        first = first or estimates
    return assessments


def likely_subgroups(train: pa.Table) -> list[str]:
    """Of a dataset's own columns, the text and the flags that have few values."""
    kinds = pa.types.is_large_string, pa.types.is_string, pa.types.is_boolean
    return [
        name
        for name, column in zip(train.column_names, train.columns, strict=True)
        if any(test(column.type) for test in kinds) and 2 <= len(column.unique()) <= _FEW_VALUES
    ]


def assess_subgroups(assessor: Assessor, rows: Cohort, column: str) -> list[Assessment]:
    codes, values = pd.factorize(categories(rows.columns([column])[0]).to_pandas(), sort=True)
    if len(values) > _MOST_VALUES:
        raise Error(
            f"`{column}` has {len(values):,} values, and subgroups may have {_MOST_VALUES}. Band it in the dataset."
        )
    return [_subgroup(assessor, value, rows.where(np.equal(codes, code))) for code, value in enumerate(values)]


def _subgroup(assessor: Assessor, name: str, rows: Cohort) -> Assessment:
    support = support_of(rows)
    if support.known >= _LEAST_ROWS and rarer_class(support) >= _LEAST_EVENTS:
        return assessor.assess(name, rows)[0]
    least = f"{_LEAST_ROWS} outcomes" + f", {_LEAST_EVENTS} of each kind" * rows.is_binary
    return Assessment(name=name, support=support, withheld=f"too small: it needs {least}")
