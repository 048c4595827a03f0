"""DuckDB, tuned by hand: prefix sums in window functions, and ASOF joins."""

import duckdb

from benchmarks.entrants import OUTPUT
from benchmarks.scenarios import TIMELINES, Scenario
from benchmarks.values import Total, Value, history_values, totals_of

_MEASURES = {"invoices": "1", "amount": "amount", "days_late": "days_late", "overdue": "(days_late > 0)::int"}


def history(scenario: Scenario) -> None:
    """Two sorts and one ASOF join, however many windows there are."""
    values = history_values(scenario.values)
    totals = totals_of(values)
    by_payment = [f"{_sum(total, 'so_far')} as {total.name}" for total in totals if total.clock == "paid_at"]
    by_issue = [f"{column} as {total.name}" for total in totals if (column := _by_issue(total))]
    write(f"""
        with payments as (
            select customer, paid_at, max(days_late) over so_far as max_days_late, {", ".join(by_payment)}
            from 'invoices.parquet'
            where paid_at is not null
            window so_far as (partition by customer order by paid_at)
        ),
        issues as (
            select id, customer, issued_at as as_of, {", ".join(by_issue)}
            from 'invoices.parquet'
            window issue as (partition by customer order by issued_at)
        )
        select i.id, i.customer, i.as_of, {", ".join(f"{_value(value)} as {value.name}" for value in values)}
        from issues as i
        asof left join payments as p on p.customer = i.customer and p.paid_at < i.as_of
    """)


def lookup(scenario: Scenario) -> None:
    joins = [
        f"asof left join '{name}.parquet' as {name} on {name}.customer = r.customer and {name}.updated_at < r.as_of"
        for name in TIMELINES
    ]
    write(f"select r.*, {', '.join(scenario.value_names)} from 'requests.parquet' as r {' '.join(joins)}")


def write(query: str) -> None:
    with duckdb.connect(config={"preserve_insertion_order": False}) as connection:
        connection.execute(f"copy ({query}) to '{OUTPUT}' (compression snappy)")


def _by_issue(total: Total) -> str | None:
    """A total by issue, whole. Of a total by payment, the part that has left its window."""
    if total.clock == "paid_at":
        return _sum(total, _frame("unbounded", f"interval '{total.days} days 1 microsecond'")) if total.days else None
    if total.measure == "invoices" and not total.days:
        return "rank() over issue - 1"
    return _sum(total, _frame(f"interval {total.days} day" if total.days else "unbounded", "interval 1 microsecond"))


def _frame(start: str, end: str) -> str:
    return f"(issue range between {start} preceding and {end} preceding)"


def _sum(total: Total, window: str) -> str:
    measure = _MEASURES[total.measure]
    if total.paid_within:
        measure = f"case when paid_at < issued_at + interval {total.paid_within} day then {measure} end"
    if total.measure == "invoices":
        return f"count({'*' if measure == '1' else measure}) over {window}"
    return f"(sum({measure}) over {window})::bigint"


def _total(total: Total) -> str:
    issued, paid = f"coalesce(i.{total.name}, 0)", f"coalesce(p.{total.name}, 0)"
    if total.clock == "issued_at":
        return issued
    return f"({paid} - {issued})" if total.days else paid


def _value(value: Value) -> str:
    formulas = {"total": "{}", "difference": "{} - {}", "ratio": "{} / nullif({}, 0)", "maximum": "p.max_days_late"}
    return formulas[value.formula].format(*map(_total, value.totals))
