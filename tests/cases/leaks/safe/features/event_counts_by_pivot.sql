-- why: The pivot has a fixed list of columns and reads only loaded events.
{{ feature(entity="customer_id") }}
with recent as (
    select s.customer_id, s.as_of, e.event_type, e.event_id
    from {{ spine() }} s
    join {{ ref("events") }} e on e.customer_id = s.customer_id
    where e.loaded_at < s.as_of and e.occurred_at >= s.as_of - interval 30 day
)
select customer_id, as_of, logins, views, orders as orders_placed
from recent
pivot (count(event_id) for event_type in ('login' as logins, 'view' as views, 'order' as orders) group by customer_id, as_of)
