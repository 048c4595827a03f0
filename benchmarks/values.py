"""The values of the `history` workload, described once so that every entrant computes the same ones.

Each but the maximum is made of totals. That is the peers' best case, since totals come from prefix sums.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Measure = Literal["invoices", "amount", "days_late", "overdue"]


class Total(NamedTuple):
    """A sum over the customer's invoices whose `clock` is before `as_of`, and that were issued in the last `days`.

    An invoice enters at its clock and leaves `days` after its issue, so a window is one prefix sum less another.
    By `paid_at`, both must skip an invoice that took `days` or more to pay: it never enters.
    """

    clock: Literal["issued_at", "paid_at"]
    measure: Measure
    days: int | None

    @property
    def name(self) -> str:
        return f"{self.measure}_by_{self.clock}_{self.days or 'ever'}"

    @property
    def paid_within(self) -> int | None:
        return self.days if self.clock == "paid_at" else None


@dataclass(frozen=True)
class Value:
    name: str
    sql: str
    """As a user would write it, with `i` for the invoice and `s` for the spine."""
    formula: Literal["total", "difference", "ratio", "maximum"]
    totals: tuple[Total, ...] = ()

    def from_totals(self, total: Callable[[Total], Any], divide: Callable[[Any, Any], Any]) -> Any:
        """For any library whose columns can be subtracted. `divide` gives NULL where the divisor is zero."""
        first, *others = map(total, self.totals)
        if self.formula == "ratio":
            return divide(first, others[0])
        return first - others[0] if others else first


MAX_DAYS_LATE = Value("max_days_late", "max(i.days_late) filter (where i.paid_at < s.as_of)", "maximum")


def history_values(count: int) -> list[Value]:
    """Four values of all time and two for each of three windows, then more aggregates, then more windows."""
    paid, mean, still_open, *others = _aggregates(None)
    usual = [_aggregates(days) for days in (30, 90, 365)]
    values = itertools.chain(
        [paid, mean, MAX_DAYS_LATE, still_open],
        (value for window in usual for value in window[:2]),
        others,
        (value for window in usual for value in window[2:]),
        _weekly_windows(),
    )
    return list(itertools.islice(values, count))


def totals_of(values: list[Value]) -> list[Total]:
    return list(dict.fromkeys(total for value in values for total in value.totals))


def windows_of(totals: list[Total]) -> list[int]:
    return sorted({total.days for total in totals if total.days})


def _weekly_windows() -> Iterator[Value]:
    for days in itertools.count(7, 7):
        yield from _aggregates(days)


def _aggregates(days: int | None) -> list[Value]:
    def where(*conditions: str) -> str:
        conditions += (f"i.issued_at >= s.as_of - interval {days} day",) if days else ()
        return f" filter (where {' and '.join(conditions)})" if conditions else ""

    def paid(measure: Measure) -> Total:
        return Total("paid_at", measure, days)

    def issued(measure: Measure) -> Total:
        return Total("issued_at", measure, days)

    def value(name: str, sql: str, formula: Any, *totals: Total) -> Value:
        return Value(f"{name}_{days}d" if days else name, sql, formula, totals)

    is_paid, is_open = where("i.paid_at < s.as_of"), where("(i.paid_at is null or i.paid_at >= s.as_of)")
    return [
        value("paid_count", f"count(i.id){is_paid}", "total", paid("invoices")),
        value("mean_days_late", f"avg(i.days_late){is_paid}", "ratio", paid("days_late"), paid("invoices")),
        value("open_count", f"count(i.id){is_open}", "difference", issued("invoices"), paid("invoices")),
        value("late_rate", f"avg((i.days_late > 0)::int){is_paid}", "ratio", paid("overdue"), paid("invoices")),
        value("issued_count", f"count(i.id){where()}", "total", issued("invoices")),
        value("mean_amount", f"avg(i.amount){where()}", "ratio", issued("amount"), issued("invoices")),
        value("paid_amount", f"coalesce(sum(i.amount){is_paid}, 0)::bigint", "total", paid("amount")),
        value(
            "open_amount",
            f"coalesce(sum(i.amount){is_open}, 0)::bigint",
            "difference",
            issued("amount"),
            paid("amount"),
        ),
    ]
