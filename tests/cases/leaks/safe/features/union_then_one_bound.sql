-- why: Each branch puts its own known clock in the shared column.
{{ feature(entity="customer_id") }}
with touches as (
    select customer_id, issued_at as seen_at from {{ ref("invoices") }}
    union all
    select customer_id, paid_at from {{ ref("invoices") }}
    union all
    select customer_id, loaded_at from {{ ref("events") }}
)

select
    s.customer_id,
    s.as_of,
    count(t.seen_at) as touch_count
from {{ spine() }} as s
left join touches as t on t.customer_id = s.customer_id and t.seen_at < s.as_of
group by all
