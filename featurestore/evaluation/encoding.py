"""From a table's columns to a model's numbers. Every choice here is made on the training rows alone."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, StandardScaler

from featurestore.errors import Error, did_you_mean
from featurestore.evaluation.cohort import floats, is_numeric, spelt
from featurestore.evaluation.encoders import ForwardTargetEncoder, FrequencyEncoder
from featurestore.metrics.arguments import Floats

Encodings = dict[str, list[str]]
OF_NUMBERS, OF_CATEGORIES = ("number", "rank"), ("category", "frequency", "target")
MOST_CATEGORIES = 30
NULL = "(NULL)"
_TIMING = ["__as_of", "__known_at", "__weight"]


def choose_encodings(train: pa.Table, asked: Mapping[str, str]) -> tuple[Encodings, dict[str, str]]:
    """Each column's encodings, and why the rest are left out."""
    encodings, left_out = {}, {}
    for name, column in zip(train.column_names, train.columns, strict=True):
        if (wanted := asked.get(name)) == "drop":
            left_out[name] = "as asked"
        elif pa.types.is_nested(column.type) or pa.types.is_large_binary(column.type):
            left_out[name] = "it is neither a number nor a category"
        elif _has_no_values(column):
            left_out[name] = "it has no values in train"
        elif (distinct := _distinct_count(column)) < 2:
            left_out[name] = "it is constant in train"
        elif wanted:
            encodings[name] = [_checked(name, wanted, column.type)]
        elif is_numeric(column.type):
            encodings[name] = ["number"]
        else:
            encodings[name] = ["category"] if distinct <= MOST_CATEGORIES else ["target", "frequency"]
    return encodings, left_out


def _has_no_values(column: pa.ChunkedArray) -> bool:
    return not (np.isfinite(floats(column)).any() if is_numeric(column.type) else len(column) - column.null_count)


def _distinct_count(column: pa.ChunkedArray) -> int:
    """Exact up to MOST_CATEGORIES. The first rows often show that there are more."""
    count = len(column[:1000].unique())
    return count if count > MOST_CATEGORIES else len(column.unique())


def _checked(name: str, encoding: str, type: pa.DataType) -> str:
    if encoding not in OF_NUMBERS + OF_CATEGORIES:
        raise Error(
            f"There is no encoding `{encoding}`. {did_you_mean(encoding, (*OF_NUMBERS, *OF_CATEGORIES, 'drop'))}"
        )
    if encoding in OF_NUMBERS and not is_numeric(type):
        raise Error(f"`{name}` is not a number, so it cannot be encoded as `{encoding}`. Try `category` or `target`.")
    return encoding


def design(table: pa.Table, encodings: Encodings, timing: Sequence[ArrayLike] = (0, 0, 0)) -> pd.DataFrame:
    """Numbers as floats and categories as text, and then the `timing` that keeps target encoding forward in time.

    For training rows, that is their `as_of`, when their labels were known, and their weights.
    """
    columns = {}
    for name, (first, *_) in encodings.items():
        column = table[spelt(table, name, "The table")]
        try:
            columns[name] = finite(column) if first in OF_NUMBERS else categories(column).to_pandas()
        except pa.ArrowException as error:
            kind = "numbers" if first in OF_NUMBERS else "categories"
            raise Error(f"The model takes {kind} for `{name}`. {error}. Correct the values.") from None
    columns |= {name: np.full(len(table), values, float) for name, values in zip(_TIMING, timing, strict=True)}
    return pd.DataFrame(columns, copy=False)


def finite(column: pa.ChunkedArray) -> Floats:
    values = floats(column)
    return np.where(endless, np.nan, values) if (endless := np.isinf(values)).any() else values


def categories(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.large_string()).fill_null(NULL)


def encoder(encodings: Encodings, rows: int, takes_gaps: bool) -> ColumnTransformer:
    """For a model that `takes_gaps`, numbers are neither imputed nor scaled."""

    def having(encoding: str) -> Sequence[str]:
        return [name for name, own in encodings.items() if encoding in own]

    def filled(*steps: object) -> object:
        finish = (
            ["passthrough"]
            if takes_gaps
            else [SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True), StandardScaler()]
        )
        return make_pipeline(*steps, *finish)

    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=10 * MOST_CATEGORIES, sparse_output=False
    )
    steps = [
        ("number", filled(), having("number")),
        ("rank", filled(QuantileTransformer(n_quantiles=min(rows, 1000), subsample=None)), having("rank")),
        ("category", one_hot, having("category")),
        *((f"frequency {place}", filled(FrequencyEncoder()), [name]) for place, name in enumerate(having("frequency"))),
        *(
            (f"target {place}", filled(ForwardTargetEncoder()), [name, *_TIMING])
            for place, name in enumerate(having("target"))
        ),
    ]
    return ColumnTransformer([step for step in steps if step[2]])
