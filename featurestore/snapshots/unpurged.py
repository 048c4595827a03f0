"""A snapshot's labels as they would be with no splits, for a caller that purges at origins of its own."""

import pyarrow as pa

from featurestore.compiler.workspace import Workspace
from featurestore.engine.cache import ValueCache
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.features import FeatureRunner
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.engine.tables import side_by_side
from featurestore.snapshots.labels import Labeller
from featurestore.snapshots.rows import rows_schema


def without_purging(workspace: Workspace, dataset: CompiledDataset, table: pa.Table) -> pa.Table:
    """`table` is the dataset's snapshot, whose build has left the labels' values in the cache."""
    schema, header = rows_schema(dataset), dataset.header.model_copy(update={"splits": {}})
    rows = Rows(table.select(range(len(schema.names))).rename_columns(schema.names), schema)
    checks, cache = Checks(Sources(workspace.database), header.data_through), ValueCache(workspace.state, refresh=False)
    for label in dataset.labels:
        labeller = Labeller(workspace.database, label, header, rows)
        columns = labeller.columns(*FeatureRunner(labeller.eligible, checks, cache).values([label]))
        table = side_by_side([table.drop_columns(columns.column_names), columns])
    dataset.require_unchanged_inputs()
    return table
