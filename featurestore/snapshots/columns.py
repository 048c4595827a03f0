"""The columns that features and labels add to a dataset's rows."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from featurestore.definitions.headers import DatasetHeader
from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.rows import Rows
from featurestore.engine.tables import for_users
from featurestore.snapshots.labels import Labeller
from featurestore.storage.database import Database

Compute = Callable[[Rows, Sequence[CompiledFeature], bool], list[pa.Table]]
"""Gives the values of some features or, if the flag is set, labels."""


def columns_of(
    wanted: Sequence[CompiledFeature], rows: Rows, dataset: DatasetHeader, database: Database, compute: Compute
) -> list[pa.Table]:
    """The features come before the labels."""
    features = [feature for feature in wanted if feature.header.kind == "feature"]
    tables = [for_users(table, own.values) for own, table in zip(features, compute(rows, features, False), strict=True)]
    for label in wanted[len(features) :]:
        labeller = Labeller(database, label, dataset, rows)
        tables.append(labeller.columns(*compute(labeller.eligible, [label], True)))
    return tables
