"""Turn shares of the rows into literal dates, which stay put as the data grows."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF
from featurestore.definitions.headers import SPLITS
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.sources import Sources, end_of
from featurestore.errors import Error
from featurestore.snapshots.calendar import start_sql
from featurestore.snapshots.rows import rows_sql
from featurestore.storage.database import blamed_on


@dataclass(frozen=True)
class Suggestion:
    split: str
    first: dt.date
    last: dt.date
    rows: int


def suggest_splits(workspace: Workspace, dataset: CompiledDataset, shares: Mapping[str, float]) -> list[Suggestion]:
    """The shares are of the rows whose labels have matured. Train has the rest."""
    if min(shares.values()) < 0 or not 0 < sum(shares.values()) < 1:
        raise Error("The shares must not be negative, and must leave some rows for train. Give ones such as 0.2.")
    shares = {"train": 1 - sum(shares.values())} | {name: shares[name] for name in SPLITS if shares.get(name)}
    days, counts = _rows_by_day(workspace, dataset)
    before = np.r_[0, np.cumsum(counts)]
    cuts = [0, *(int(np.abs(before - share * before[-1]).argmin()) for share in np.cumsum(list(shares.values())))]
    if len(set(cuts)) < len(cuts):
        raise Error(
            f"The mature rows of `{dataset.name}` fall on {len(days)} days, too few for these shares. "
            "Ask for fewer or larger splits."
        )
    ends = [*days, days[-1] + dt.timedelta(days=1)]
    return [
        Suggestion(name, days[start], ends[end] - dt.timedelta(days=1), int(before[end] - before[start]))
        for name, start, end in zip(shares, cuts, cuts[1:], strict=False)
    ]


def _rows_by_day(workspace: Workspace, dataset: CompiledDataset) -> tuple[list[dt.date], list[int]]:
    header = dataset.header
    rows = rows_sql(dataset, Checks(Sources(workspace.database), header.data_through))
    mature = [f"{label.matures_at} < {end_of(header.data_through)}" for label in dataset.labels if header.data_through]
    kept = " and ".join([f"isfinite({AS_OF})", *mature])
    with blamed_on(dataset.path):
        found = workspace.database.execute(
            f"select day, count(*) from (select ({start_sql(header)})::date as day, {kept} as kept from ({rows})) "
            "where kept group by day order by day"
        )
    return [day for day, _ in found], [count for _, count in found]
