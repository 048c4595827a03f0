"""Featuretools, with a cutoff time for each row.

It makes one pass for each distinct time. `approximate` would make fewer, but changes the values.
"""

import featuretools as ft
import numpy as np
import pandas as pd
from featuretools.primitives import Count, Last, Max, Sum

from benchmarks.entrants.tuned_pandas import write
from benchmarks.scenarios import TIMELINES, Scenario
from benchmarks.values import MAX_DAYS_LATE, Total, history_values, totals_of

_OUTCOMES = ["days_late", "paid_at_invoices", "paid_at_amount", "paid_at_days_late", "paid_at_overdue"]


def history(scenario: Scenario) -> None:
    invoices = pd.read_parquet("invoices.parquet")
    rows = invoices[["id", "customer", "issued_at"]].rename(columns={"issued_at": "as_of"})
    entities = _customers(rows)
    _add(entities, "invoices", _with_measures(invoices), "issued_at", secondary_time_index={"paid_at": _OUTCOMES})
    entities.add_last_time_indexes()

    values = history_values(scenario.values)
    totals = totals_of(values)
    # A call has one training window.
    matrices = {}
    for days in dict.fromkeys(total.days for total in totals):
        features = [_total(entities, total) for total in totals if total.days == days]
        if days is None:
            features.append(_aggregate(entities, "invoices", "days_late", Max).rename(MAX_DAYS_LATE.name))
        matrices[days] = _matrix(entities, features, rows, f"{days} days" if days else None)

    def total(of: Total) -> np.ndarray:
        return matrices[of.days][of.name].to_numpy(float)

    with np.errstate(invalid="ignore"):
        columns = {value.name: value.from_totals(total, np.divide) for value in values if value != MAX_DAYS_LATE}
    write(rows.assign(max_days_late=matrices[None][MAX_DAYS_LATE.name].to_numpy(), **columns))


def lookup(scenario: Scenario) -> None:
    requests = pd.read_parquet("requests.parquet")
    entities = _customers(requests)
    features = []
    for name, values in TIMELINES.items():
        timeline = pd.read_parquet(f"{name}.parquet")
        _add(entities, name, timeline.assign(id=np.arange(len(timeline))), "updated_at")
        features += [_aggregate(entities, name, value, Last).rename(value) for value in values]
    matrix = _matrix(entities, features, requests, None)
    write(requests.assign(**{name: matrix[name].to_numpy() for name in scenario.value_names}))


def _customers(rows: pd.DataFrame) -> ft.EntitySet:
    customers = rows[["customer"]].drop_duplicates(ignore_index=True)
    return ft.EntitySet().add_dataframe(customers, "customers", index="customer", logical_types=_types(customers))


def _add(entities: ft.EntitySet, name: str, rows: pd.DataFrame, clock: str, **options: object) -> None:
    entities.add_dataframe(rows, name, index="id", time_index=clock, logical_types=_types(rows), **options)
    entities.add_relationship("customers", "customer", name, "customer")


def _types(rows: pd.DataFrame) -> dict[str, str]:
    """Declared, to save the time that inferring them takes."""
    by_kind = {"i": "Integer", "f": "Double", "M": "Datetime", "O": "Unknown"}
    return {name: by_kind[dtype.kind] for name, dtype in rows.dtypes.items()}


def _with_measures(invoices: pd.DataFrame) -> pd.DataFrame:
    """The secondary time index hides the `paid_at` measures until the payment."""
    paid = np.where(invoices["paid_at"].notna(), 1.0, np.nan)
    return invoices.assign(
        issued_at_amount=invoices["amount"],
        paid_at_invoices=paid,
        paid_at_amount=paid * invoices["amount"],
        paid_at_days_late=paid * invoices["days_late"],
        paid_at_overdue=paid * (invoices["days_late"] > 0),
    ).drop(columns="amount")


def _total(entities: ft.EntitySet, total: Total) -> ft.FeatureBase:
    if (total.clock, total.measure) == ("issued_at", "invoices"):
        return _aggregate(entities, "invoices", "id", Count).rename(total.name)
    return _aggregate(entities, "invoices", f"{total.clock}_{total.measure}", Sum).rename(total.name)


def _aggregate(entities: ft.EntitySet, table: str, column: str, primitive: type) -> ft.FeatureBase:
    return ft.Feature(entities[table].ww[column], parent_dataframe_name="customers", primitive=primitive)


def _matrix(
    entities: ft.EntitySet, features: list[ft.FeatureBase], rows: pd.DataFrame, window: str | None
) -> pd.DataFrame:
    """In the order of `rows`. Featuretools refuses a repeated cutoff."""
    cutoffs = rows[["customer", "as_of"]].rename(columns={"as_of": "time"})
    matrix = ft.calculate_feature_matrix(
        features,
        entities,
        cutoff_time=cutoffs.drop_duplicates(),
        training_window=window,
        include_cutoff_time=False,
        cutoff_time_in_index=True,
    )
    return matrix.reindex(pd.MultiIndex.from_frame(cutoffs))
