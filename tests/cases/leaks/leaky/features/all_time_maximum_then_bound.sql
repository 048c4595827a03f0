-- why: The last stamp is before as_of only if no invoice will follow.
{{ feature(entity="customer_id") }}
with lasts as (
    select customer_id, max(issued_at) as last_issued_at from {{ ref("invoices") }} group by customer_id
)

select
    s.customer_id,
    s.as_of,
    date_diff('day', l.last_issued_at, s.as_of) as days_since_last_invoice
from {{ spine() }} as s
left join lasts as l on l.customer_id = s.customer_id and l.last_issued_at < s.as_of
