"""Customers with a habit of paying early or late, their invoices and their credit limits."""

import datetime as dt
from dataclasses import dataclass

from .chance import Chance
from .table import Table, days, each_day

FIRST_DAY, LAST_DAY = dt.date(2023, 7, 1), dt.date(2026, 3, 31)
SLOWDOWN = dt.date(2025, 9, 1)
SEGMENT_SHARES = {"small": 0.55, "mid_market": 0.3, "enterprise": 0.15}
TYPICAL_AMOUNTS = {"small": 400, "mid_market": 1500, "enterprise": 6000}


@dataclass
class Customer:
    id: str
    segment: str
    since: dt.date
    terms: int
    typical_amount: float
    habit: float
    """The days past the due date on which the customer tends to pay."""


def tables(chance: Chance) -> list[Table]:
    customers = [_customer(chance, number) for number in range(1, 421)]
    accounts, limits, invoices = Table("customers"), Table("credit_limits"), Table("invoices")
    for customer in customers:
        accounts.add(customer_id=customer.id, signed_date=customer.since, segment=customer.segment)
        _review_limits(chance, customer, limits)
    for day in each_day(FIRST_DAY, LAST_DAY):
        for customer in customers:
            if customer.since < day and chance.happens(1 / 30):
                _bill(chance, customer, day, invoices)
    return [accounts, limits, invoices]


def _customer(chance: Chance, number: int) -> Customer:
    segment = chance.weighted(SEGMENT_SHARES)
    return Customer(
        id=f"C{number:03}",
        segment=segment,
        since=FIRST_DAY + days(chance.integer(-500, (LAST_DAY - FIRST_DAY).days)),
        terms=45 if segment == "enterprise" else chance.one_of([14, 30, 30]),
        typical_amount=chance.skewed(TYPICAL_AMOUNTS[segment], 0.4),
        habit=chance.normal(-2 if segment == "enterprise" else -5, 5.5),
    )


def _review_limits(chance: Chance, customer: Customer, limits: Table) -> None:
    """A limit is recorded up to three weeks after it takes effect. Slow payers get less room."""
    effective = customer.since
    while (recorded := effective + days(chance.integer(0, 21))) <= LAST_DAY:
        limit = customer.typical_amount * chance.skewed(3 if customer.habit > 0 else 4, 0.3)
        limits.add(
            customer_id=customer.id,
            effective_date=effective,
            recorded_date=recorded,
            credit_limit=100 * round(limit / 100),
        )
        effective += days(chance.integer(200, 500))


def _bill(chance: Chance, customer: Customer, day: dt.date, invoices: Table) -> None:
    customer.habit += chance.normal(0, 0.6)
    size = chance.skewed(1, 0.5)
    delay = chance.normal(customer.habit + 3 * (size - 1), 6)
    if customer.segment == "small" and day >= SLOWDOWN:
        delay += 4
    if chance.happens(0.04):  # A dispute.
        delay += chance.skewed(40, 0.6)
    paid = day + days(max(1, customer.terms + delay))
    written_off = delay > 0 and chance.happens(0.01)
    invoices.add(
        invoice_id=invoices.next_id,
        customer_id=customer.id,
        issue_date=day,
        due_date=day + days(customer.terms),
        amount=f"{customer.typical_amount * size:.2f}",
        paid_date=None if written_off or paid > LAST_DAY else paid,
    )
