"""How the rows differ: later ones from train, and those set aside from those kept. It describes, and names no cause."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.evaluation.cohort import Cohort, is_numeric
from featurestore.evaluation.encoding import categories, finite
from featurestore.evaluation.records import Mix, SetAside, defined
from featurestore.metrics.arguments import Floats
from featurestore.storage.arrays import Array

_BINS = 10
_SHOWN = 3
_PREDICTED = 50_000
"""Evenly spaced rows that are enough for a mean prediction."""


def mixes(
    train: Cohort, others: Mapping[str, Cohort], columns: Sequence[str], features: Mapping[str, Sequence[str]]
) -> list[Mix]:
    """`features` has each one's columns."""
    table, numbers = train.table, train.facts.index.to_numpy()
    bins = {name: _bins(table[name], numbers) for name in columns}
    cold = {name: np.logical_and.reduce([_is_blank(table[own]) for own in names]) for name, names in features.items()}
    usual = {name: _shares(own[numbers]) for name, own in bins.items()}

    def mix(name: str, rows: Array) -> Mix:
        shares = {column: _shares(own[rows]) for column, own in bins.items()}
        return Mix(
            name=name,
            rows=len(rows),
            shift={
                column: float((own - usual[column]) @ np.log(own / usual[column])) for column, own in shares.items()
            },
            missing={column: float(np.mean(own[rows] == _BINS)) for column, own in bins.items()},
            cold_start={feature: float(blank[rows].mean()) for feature, blank in cold.items()},
        )

    return [mix(name, rows.facts.index.to_numpy()) for name, rows in (("train", train), *others.items()) if len(rows)]


def is_comparable(type: pa.DataType) -> bool:
    return is_numeric(type) or pa.types.is_large_string(type) or pa.types.is_string(type)


def _bins(column: pa.ChunkedArray, train: Array) -> Array:
    """Train's deciles, or its commonest categories and the rest. The last bin is for what is missing."""
    if is_numeric(column.type):
        values = finite(column)
        seen = values[train][~np.isnan(values[train])]
        edges = np.quantile(seen, np.arange(1, _BINS) / _BINS, method="lower") if len(seen) else seen
        return np.where(np.isnan(values), _BINS, np.searchsorted(edges, values)).astype(np.int8)
    text = categories(column)
    common = pa.Table.from_struct_array(text.take(train).value_counts()).sort_by([("counts", "descending")])["values"]
    places = pc.index_in(text, value_set=common[: _BINS - 1]).fill_null(_BINS - 1)
    return np.where(np.array(column.is_null()), _BINS, np.array(places)).astype(np.int8)


def _shares(bins: Array) -> Floats:
    """An empty bin would make the index infinite, so each share has a floor."""
    return np.maximum(np.bincount(bins, minlength=_BINS + 1) / len(bins), 1e-4)


def _is_blank(column: pa.ChunkedArray) -> Array:
    return np.nan_to_num(finite(column)) == 0 if is_numeric(column.type) else np.array(column.is_null())


def set_aside(
    cohort: Cohort, unpurged: Cohort, splits: Sequence[str], columns: Sequence[str], predict: Callable[[Cohort], Floats]
) -> Iterator[SetAside]:
    """`unpurged` has the same rows, with the labels that have matured since."""
    numbers = [name for name in columns if is_numeric(cohort.table[name].type)]
    for split in splits:
        inside = cohort.having("split", split)
        kept = cohort.where(inside & cohort.having("status", "observed"))
        for status in ("purged", "immature"):
            if (chosen := inside & cohort.having("status", status)).any():
                rows = cohort.where(chosen)
                gaps = _gaps(rows.columns(numbers), kept.columns(numbers))
                yield SetAside(
                    split=split,
                    status=status,
                    rows=len(rows),
                    kept_rows=len(kept),
                    outcome=_mean(unpurged.where(chosen & unpurged.having("status", "observed"))["outcome"]),
                    kept_outcome=_mean(kept["outcome"]),
                    predicted=_mean(predict(rows)),
                    kept_predicted=_mean(
                        predict(kept.where(np.arange(len(kept)) % (len(kept) // _PREDICTED + 1) == 0))
                    ),
                    differences=dict(sorted(gaps, key=lambda gap: -abs(gap[1]))[:_SHOWN]),
                )


def _gaps(rows: pa.Table, kept: pa.Table) -> Iterator[tuple[str, float]]:
    for name in rows.column_names:
        ours, theirs = (values[~np.isnan(values)] for values in (finite(rows[name]), finite(kept[name])))
        if len(ours) and len(theirs) and (spread := np.sqrt((ours.var() + theirs.var()) / 2)):
            yield name, float((ours.mean() - theirs.mean()) / spread)


def _mean(values: Floats) -> float | None:
    return defined(float(values.mean())) if len(values) else None
