"""Line a table made elsewhere up with a snapshot's rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from featurestore.definitions.catalog import fold
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.rows import ROW
from featurestore.errors import Error, listed
from featurestore.evaluation.artifacts import PREDICTION
from featurestore.evaluation.cohort import Cohort, floats, is_numeric, spelt
from featurestore.evaluation.records import ModelCard
from featurestore.metrics.arguments import Floats
from featurestore.storage.arrays import to_arrow
from featurestore.storage.database import Database, blamed_on
from featurestore.storage.digests import digest


def matched(database: Database, rows: pa.Table, other: pa.Table, values: Floats, holder: str) -> Floats:
    """For each row, the value of the other table's row with the same columns, or NaN."""
    names, types = rows.column_names, database.describe("from __rows", __rows=rows).types
    other = pa.table([*(other[spelt(other, name, holder)] for name in names), to_arrow(values)], [*names, "__value"])
    keys = ", ".join(f"try_cast({quote(name)} as {types[fold(name)]}) as {quote(name)}" for name in names)
    on = " and ".join(f"r.{quote(name)} is not distinct from o.{quote(name)}" for name in names)
    sql = f"select __value from __rows as r left join (select distinct {keys}, __value from __other) as o on {on}"
    with blamed_on(holder):
        found = database.table(
            f"{sql} order by {ROW}", __rows=rows.append_column(ROW, to_arrow(np.arange(len(rows)))), __other=other
        )
    if len(found) > len(rows):
        raise Error(
            f"{holder} has several predictions for one {listed(names)}. "
            "Keep one, or add the column that tells them apart."
        )
    return floats(found[0])


def given_predictions(
    database: Database, rows: Cohort, identity: Sequence[str], table: pa.Table, holder: str
) -> tuple[Floats, ModelCard]:
    """From the column named for the label or, failing that, `prediction`."""
    present = set(map(fold, table.column_names))
    name = spelt(
        table, next((n for n in (f"{rows.label}__{PREDICTION}", PREDICTION) if fold(n) in present), PREDICTION), holder
    )
    if not is_numeric(table[name].type):
        raise Error(f"{holder}: `{name}` must hold numbers. Look for text among them.")
    # A key that is never used twice needs no `as_of`.
    keys = [own for own in identity if fold(own) != "as_of"]
    can_spare_as_of = (
        "as_of" not in present and keys and len(rows.table.group_by(keys).aggregate([])) == len(rows.table)
    )
    columns = rows.columns(keys if can_spare_as_of else identity)
    values = matched(database, columns, table, floats(table[name]), holder)
    needed = rows.facts.index.isin(rows.usable.facts.index)
    if (absent := needed & ~np.isfinite(values)).any():
        shown = database.examples(f"select {quoted(columns.column_names)} from __rows", __rows=columns.filter(absent))
        raise Error(
            f"{holder} has no prediction for {absent.sum():,} of the {needed.sum():,} rows to be measured. "
            f"Add them.{shown}"
        )
    if rows.is_binary and not 0 <= values[needed].min() <= values[needed].max() <= 1:
        raise Error(f"{holder}: `{rows.label}` is a yes or a no, so `{name}` must hold probabilities, from 0 to 1.")
    card = ModelCard(
        name=holder,
        version=digest(values.tolist())[:12],
        unreleasable="Its predictions were made elsewhere, so there is no model to serve.",
    )
    return values, card
