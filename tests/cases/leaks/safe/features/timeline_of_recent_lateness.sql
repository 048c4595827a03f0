-- why: The frame trails each payment in the order that payments became known.
{{ feature(entity="customer_id", event_time="paid_at", known_at="paid_at", tie_break="invoice_id", ttl="180 days") }}
select customer_id, invoice_id, paid_at,
    avg(days_late) over last_five as days_late_last_5,
    max(days_late) over last_five as worst_of_last_5
from {{ ref("invoices") }}
where paid_at is not null
window last_five as (partition by customer_id order by paid_at, invoice_id rows between 4 preceding and current row)
