"""A column that alone all but tells the label was probably written after the outcome."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from featurestore.audit.report import Notice
from featurestore.definitions.catalog import BOOLEAN, is_number
from featurestore.definitions.sql import quote
from featurestore.engine.compiled import Compiled
from featurestore.storage.database import Database

_NEARLY = 0.99
_ENOUGH = 20
_LOOKED_AT = 20_000


def giveaways(
    database: Database, giver: Compiled, columns: pa.Table, label: str, values: pa.ChunkedArray
) -> Iterator[Notice]:
    """`values` are the label's, NULL unless observed, for the same rows as the columns."""
    table = columns.append_column("__label", values)
    types = database.describe("from __table", __table=table).types
    kind = types.pop("__label")
    rows = f"(from (from __table where __label is not null) using sample reservoir({_LOOKED_AT} rows) repeatable (0))"
    measure, sql = ("ROC AUC", _AUC) if kind == BOOLEAN else ("rank correlation", _CORRELATION)
    for name, type in types.items() if kind == BOOLEAN or is_number(kind) else ():
        value = quote(name) if type == BOOLEAN or is_number(type) else _mean_label_by(quote(name))
        ranks = (f"rank() over (order by {v}) + (count(*) over (partition by {v}) - 1) / 2" for v in ("v", "__label"))
        ranked = (
            "select __label, {} as r, {} as label_r".format(*ranks)
            + f" from (select __label, {value} as v from {rows})"
        )
        strength, enough = database.execute(f"{sql} from ({ranked})", __table=table)[0]
        if enough >= _ENOUGH and strength >= _NEARLY:
            message = f"`{name}` alone nearly gives `{label}` away, with a {measure} of {strength:.3f}."
            help = "Check that all it is made from was really known at `as_of`."
            yield Notice("label-giveaway", "warning", giver.name, giver.path, message, help)


def _mean_label_by(category: str) -> str:
    """Rare values are taken together, since each would otherwise tell its own rows' labels."""
    alike = f"over (partition by {category})"
    return f"case when count(*) {alike} >= {_ENOUGH} then avg(__label::double) {alike} end"


_AUC = """
    select 0.5 + abs(avg(r) filter (__label) - avg(r) filter (not __label)) / count(*),
        least(count(*) filter (__label), count(*) filter (not __label))
"""
_CORRELATION = "select abs(corr(r, label_r)), count(*)"
