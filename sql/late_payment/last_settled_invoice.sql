-- A timeline: the query lists every value with its two clocks, and the store does the as-of join.
-- Of the past year's invoices that had been paid by as_of, it takes the one issued last.
{{ feature(
    entity="customer_id",
    event_time="issue_date",
    known_at="paid_date",
    ttl="365 days",
    tie_break="invoice_id",
) }}
select customer_id, invoice_id, issue_date, paid_date, days_late as last_days_late
from {{ ref("invoices") }}
