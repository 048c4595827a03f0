-- Invented invoices. A row is known from its issue date, and its payment only from the day that it is paid.
{{ source(
    key="invoice_id",
    event_time="issue_date",
    facts=["customer_id", "amount", "due_date"],
    outcomes={"paid_date": ["days_late"]},
) }}
select *, paid_date - due_date as days_late
from {{ seed("invoices") }}
