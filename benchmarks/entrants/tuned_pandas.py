"""pandas, tuned by hand: prefix sums and `merge_asof`."""

import functools

import numpy as np
import numpy.typing as npt
import pandas as pd

from benchmarks.entrants import OUTPUT
from benchmarks.scenarios import TIMELINES, Scenario
from benchmarks.values import MAX_DAYS_LATE, Measure, Total, history_values

Integers = npt.NDArray[np.int64]
_NEVER = pd.Timestamp("2200-01-01")


class _Order:
    """The invoices by customer and then by one clock. The method is that of the Polars entrant."""

    def __init__(self, in_time_order: pd.DataFrame, clock: str) -> None:
        order = np.argsort(in_time_order["group"].to_numpy(), kind="stable")
        self.rows = in_time_order.take(order)
        self.positions = np.empty_like(order)
        self.positions[order] = np.arange(len(order))
        # merge_asof needs its times in order across all the customers.
        self._index = in_time_order[["group", clock]].rename(columns={clock: "time"}).assign(position=self.positions)
        self.sum_before = functools.cache(self._sum_before)

    def first_row_from(self, groups: pd.Series, times: pd.Series) -> Integers:
        wanted = pd.DataFrame({"group": groups, "time": times}, copy=False)
        return pd.merge_asof(wanted, self._index, on="time", by="group", direction="forward")["position"].to_numpy()

    def _sum_before(self, measure: Measure, paid_within: int | None) -> Integers:
        if measure == "invoices":
            terms = np.ones(len(self.rows), np.int8)
        else:
            terms = self.rows["amount" if measure == "amount" else "days_late"].to_numpy()
        if measure == "overdue":
            terms = terms > 0
        if paid_within:
            terms = terms * (self.rows["wait"].to_numpy() < np.timedelta64(paid_within, "D"))
        sums = np.zeros(len(terms) + 1, np.int64)
        np.cumsum(terms, out=sums[1:])
        return sums


def history(scenario: Scenario) -> None:
    invoices = _invoices(scenario)
    groups, as_of = invoices["group"], invoices["issued_at"]
    by_issue, by_payment = _Order(invoices, "issued_at"), _Order(invoices.sort_values("paid_at"), "paid_at")
    orders = {"issued_at": by_issue, "paid_at": by_payment}
    ends = {clock: order.first_row_from(groups, as_of) for clock, order in orders.items()}

    @functools.cache
    def start(days: int | None) -> Integers:
        if days:
            return by_issue.first_row_from(groups, as_of - np.timedelta64(days, "D"))
        sizes = np.bincount(groups)
        return (sizes.cumsum() - sizes)[groups]

    @functools.cache
    def total(of: Total) -> Integers:
        entered = orders[of.clock].sum_before(of.measure, of.paid_within)[ends[of.clock]]
        return entered - by_issue.sum_before(of.measure, of.paid_within)[start(of.days)]

    worst = by_payment.rows.groupby("group", sort=False)["days_late"].cummax().to_numpy()
    table = {"id": invoices["id"], "customer": invoices["customer"], "as_of": as_of}
    table[MAX_DAYS_LATE.name] = np.where(ends["paid_at"] > start(None), worst[ends["paid_at"] - 1], np.nan)
    # 0 / 0 is NaN, which pandas writes as NULL.
    with np.errstate(invalid="ignore"):
        for value in history_values(scenario.values):
            if value != MAX_DAYS_LATE:
                table[value.name] = value.from_totals(total, np.divide)
    write(pd.DataFrame(table, copy=False))


def lookup(scenario: Scenario) -> None:
    table = _in_order("requests", "as_of", scenario)
    for name in TIMELINES:
        timeline = _in_order(name, "updated_at", scenario).rename(columns={"updated_at": "as_of"})
        table = pd.merge_asof(table, timeline, on="as_of", by="customer", allow_exact_matches=False)
    write(table)


def write(table: pd.DataFrame) -> None:
    # Trying a dictionary for each column of numbers would take most of the time.
    table.to_parquet(OUTPUT, index=False, compression="snappy", use_dictionary=["customer"], write_statistics=False)


def _in_order(name: str, clock: str, scenario: Scenario) -> pd.DataFrame:
    rows = pd.read_parquet(f"{name}.parquet")
    return rows.sort_values(clock, ignore_index=True) if scenario.shuffled else rows


def _invoices(scenario: Scenario) -> pd.DataFrame:
    invoices = _in_order("invoices", "issued_at", scenario)
    groups, customers = pd.factorize(invoices["customer"])
    paid_at = invoices["paid_at"].fillna(_NEVER)
    return invoices.assign(
        # NumPy sorts 16-bit integers by radix.
        group=groups.astype(np.min_scalar_type(len(customers))),
        paid_at=paid_at,
        wait=paid_at - invoices["issued_at"],
        days_late=invoices["days_late"].fillna(0).astype(np.int32),
    )
