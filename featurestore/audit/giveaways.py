"""A column that alone all but tells the label was probably written after the outcome."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from featurestore.audit.report import Notice
from featurestore.definitions.catalog import BOOLEAN, is_number
from featurestore.definitions.sql import quote
from featurestore.engine.compiled import Compiled
from featurestore.storage.database import Database
from featurestore.storage.parallel import in_parallel

_NEARLY = 0.99
_ENOUGH = 20
_LOOKED_AT = 20_000


def giveaways(
    database: Database, giver: Compiled, columns: pa.Table, label: str, values: pa.ChunkedArray
) -> Iterator[Notice]:
    """`values` are the label's, NULL unless observed, for the same rows as the columns."""
    observed = np.flatnonzero(np.array(values.is_valid()))
    looked_at = np.sort(np.random.default_rng(0).permutation(observed)[:_LOOKED_AT])
    table = columns.append_column("__label", values).take(looked_at)
    types = database.describe("from __table", __table=table).types
    kind = types.pop("__label")
    measure, sql = ("ROC AUC", _AUC) if kind == BOOLEAN else ("rank correlation", _CORRELATION)

    def strength_of(name: str) -> float:
        value = quote(name) if types[name] == BOOLEAN or is_number(types[name]) else _mean_label_by(quote(name))
        rows = f"(select __label, {value} as v from __table)"
        ranked = f"(select __label, {_rank('v')} as r, {_rank('__label')} as label_r from {rows})"
        strength, enough = database.execute(f"{sql} from {ranked}", __table=table)[0]
        return float(strength) if enough >= _ENOUGH else 0

    names = list(types) if kind == BOOLEAN or is_number(kind) else []
    for name, strength in zip(names, in_parallel(strength_of, names), strict=True):
        if strength >= _NEARLY:
            message = f"`{name}` alone nearly gives `{label}` away, with a {measure} of {strength:.3f}."
            help = "Check that all it is made from was really known at `as_of`."
            yield Notice("label-giveaway", "warning", giver.name, giver.path, message, help)


def _rank(column: str) -> str:
    """Equal values share the mean of their ranks."""
    return f"(rank() over (order by {column}) + count(*) over (order by {column})) / 2"


def _mean_label_by(category: str) -> str:
    """Rare values are taken together, since each would otherwise tell its own rows' labels."""
    alike = f"over (partition by {category})"
    return f"case when count(*) {alike} >= {_ENOUGH} then avg(__label::double) {alike} end"


_AUC = """
    select 0.5 + abs(avg(r) filter (__label) - avg(r) filter (not __label)) / count(*),
        least(count(*) filter (__label), count(*) filter (not __label))
"""
_CORRELATION = "select abs(corr(r, label_r)), count(*)"
