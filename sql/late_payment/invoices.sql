-- Invoices. A row is known from its issue date, but its payment only from the day that it is paid,
-- so everything computed from paid_date is listed under that clock.
{{ source(
    key="invoice_id",
    event_time="issue_date",
    facts=["customer_id", "amount", "due_date"],
    outcomes={"paid_date": ["days_late", "days_to_pay"]},
) }}
select
    *,
    paid_date - due_date as days_late,
    paid_date - issue_date as days_to_pay
from {{ seed("invoices") }}
