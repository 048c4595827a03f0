-- why: s is the source and occurred_at is really loaded_at; the bound is right.
{{ feature(entity="customer_id") }}
with events as (
    select customer_id, loaded_at as occurred_at, seconds from {{ ref("events") }}
)

select e.customer_id, e.as_of, sum(s.seconds) as total_seconds
from {{ spine() }} as e
left join events as s on s.customer_id = e.customer_id and s.occurred_at < e.as_of
group by all
