-- why: The deadline is a DATE, so its distance is in days, and a payment a week ahead is read.
{{ feature(entity="customer_id") }}
with billed as (
    select *, issued_at::date + greatest(invoice_id % 30, 14) as deadline from {{ ref("invoices") }}
)
select s.customer_id, s.as_of, count(b.invoice_id) as paid_in_time
from {{ spine() }} as s
left join billed as b
    on b.customer_id = s.customer_id
    and b.issued_at < s.as_of
    and b.deadline - s.as_of::date <= 7
    and b.paid_at::date + 1 < b.deadline
group by all
