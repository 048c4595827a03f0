-- why: Each first stamp is used only once it is before as_of.
{{ feature(entity="customer_id") }}
with firsts as (
    select customer_id, min(issued_at) as first_invoice_at, min(paid_at) as first_payment_at, min(disputed_at) as first_dispute_at
    from {{ ref("invoices") }}
    group by customer_id
)
select
    s.customer_id,
    s.as_of,
    case when f.first_invoice_at < s.as_of then date_diff('day', f.first_invoice_at, s.as_of) end as days_as_buyer,
    case when f.first_payment_at < s.as_of then 1 else 0 end as has_ever_paid,
    coalesce(f.first_dispute_at < s.as_of, false) as has_ever_disputed
from {{ spine() }} s
left join firsts f on f.customer_id = s.customer_id
