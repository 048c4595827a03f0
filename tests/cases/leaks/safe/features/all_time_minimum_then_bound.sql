-- why: A first stamp that is before as_of is the same in both worlds.
{{ feature(entity="customer_id") }}
with firsts as (
    select customer_id, min(issued_at) as first_issued_at from {{ ref("invoices") }} group by customer_id
)

select
    s.customer_id,
    s.as_of,
    date_diff('day', f.first_issued_at, s.as_of) as days_since_first_invoice
from {{ spine() }} as s
left join firsts as f on f.customer_id = s.customer_id and f.first_issued_at < s.as_of
