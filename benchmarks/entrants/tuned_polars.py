"""Polars, tuned by hand: prefix sums and `join_asof`."""

import datetime as dt

import polars as pl

from benchmarks.entrants import OUTPUT
from benchmarks.scenarios import TIMELINES, Scenario
from benchmarks.values import MAX_DAYS_LATE, Total, history_values, totals_of, windows_of

_NEVER = dt.datetime(2200, 1, 1)
_MEASURES = {
    "invoices": pl.col("id").is_not_null(),
    "amount": pl.col("amount"),
    "days_late": pl.col("days_late").fill_null(0),
    "overdue": pl.col("days_late").fill_null(0) > 0,
}


def history(scenario: Scenario) -> None:
    """Sort all the invoices by customer and each clock, and let the as-of joins find positions alone.

    Prefix sums then run down a whole column, with no grouping: earlier customers add the same to both orders,
    and cancel out.
    """
    values = history_values(scenario.values)
    totals = totals_of(values)
    invoices = _scan("invoices", scenario).with_columns(pl.col("paid_at").fill_null(_NEVER)).collect()
    by_issue, by_payment = pl.collect_all(_ordered(invoices, clock, scenario) for clock in ("issued_at", "paid_at"))
    positions = _positions(by_issue, by_payment, windows_of(totals))

    paid = by_payment.select(
        *(_sum_before(total).alias(total.name) for total in totals if total.clock == "paid_at"),
        max_days_late=pl.col("days_late").cum_max().shift().over("group"),
    )[positions["paid_at"]]
    table = pl.concat(
        [by_issue.lazy(), positions.lazy().select(pl.all().name.prefix("at_")), paid.lazy()], how="horizontal"
    )
    table = table.with_columns(_total(total).alias(total.name) for total in totals)
    columns = {
        value.name: value.from_totals(lambda total: pl.col(total.name), _divide)
        for value in values
        if value != MAX_DAYS_LATE
    }
    table = table.select("id", "customer", MAX_DAYS_LATE.name, as_of="issued_at", **columns)
    table.collect(engine="in-memory").write_parquet(OUTPUT, compression="snappy", statistics=False)


def lookup(scenario: Scenario) -> None:
    def in_order(name: str, clock: str) -> pl.LazyFrame:
        rows = pl.scan_parquet(f"{name}.parquet")
        return rows.sort(clock) if scenario.shuffled else rows.set_sorted(clock)

    table = in_order("requests", "as_of")
    for name in TIMELINES:
        table = table.join_asof(
            in_order(name, "updated_at"),
            left_on="as_of",
            right_on="updated_at",
            by="customer",
            allow_exact_matches=False,
            check_sortedness=False,
        ).drop("updated_at")
    table.sink_parquet(OUTPUT, compression="snappy", statistics=False)


def _scan(name: str, scenario: Scenario) -> pl.LazyFrame:
    """With `group`, the customer as a small integer, which is quicker to sort and join on than text."""
    customer = pl.col("customer")
    group = customer.cast(pl.Categorical).to_physical() if scenario.text_keys else customer.cast(pl.UInt32)
    return pl.scan_parquet(f"{name}.parquet").with_columns(group=group)


def _ordered(invoices: pl.DataFrame, clock: str, scenario: Scenario) -> pl.LazyFrame:
    if clock == "paid_at":
        return invoices.lazy().drop("customer").sort("group", clock)
    if scenario.shuffled:
        return invoices.lazy().sort("group", clock)
    return invoices.lazy().sort("group", maintain_order=True)


def _positions(by_issue: pl.DataFrame, by_payment: pl.DataFrame, windows: list[int]) -> pl.DataFrame:
    """For each invoice, the customer's first row at or after some time. At worst that is the invoice itself."""

    def first_row(rows: pl.DataFrame, clock: str, days_ago: int, name: str) -> pl.LazyFrame:
        times = by_issue.lazy().select("group", time=pl.col("issued_at") - dt.timedelta(days=days_ago))
        numbered = rows.lazy().select("group", time=clock).with_row_index(name)
        return times.join_asof(numbered, on="time", by="group", strategy="forward", check_sortedness=False).select(name)

    def start_of_run(*columns: str) -> pl.Expr:
        changes = pl.any_horizontal(pl.col(column).ne_missing(pl.col(column).shift()) for column in columns)
        return pl.when(changes).then(pl.int_range(pl.len(), dtype=pl.UInt32)).forward_fill()

    searches = [
        by_issue.lazy().select(ever=start_of_run("group"), issued_at=start_of_run("group", "issued_at")),
        first_row(by_payment, "paid_at", 0, "paid_at"),
        *(first_row(by_issue, "issued_at", days, str(days)) for days in windows),
    ]
    return pl.concat(pl.collect_all(searches, engine="in-memory"), how="horizontal")


def _sum_before(total: Total) -> pl.Expr:
    measure = _MEASURES[total.measure].cast(pl.Int64)
    if total.paid_within:
        measure *= pl.col("paid_at") - pl.col("issued_at") < dt.timedelta(days=total.paid_within)
    return measure.cum_sum().shift(fill_value=0)


def _total(total: Total) -> pl.Expr:
    sums = _sum_before(total)
    entered = pl.col(total.name) if total.clock == "paid_at" else sums.gather(pl.col("at_issued_at"))
    return entered - sums.gather(pl.col(f"at_{total.days or 'ever'}"))


def _divide(dividend: pl.Expr, divisor: pl.Expr) -> pl.Expr:
    return pl.when(divisor > 0).then(dividend / divisor)
