-- why: The next event by occurrence may not be loaded yet, so the interval closes early.
{{ feature(entity="customer_id") }}
with spells as (
    select *, lead(loaded_at) over (partition by customer_id order by occurred_at, event_id) as next_loaded_at from {{ ref("events") }}
)
select s.customer_id, s.as_of, count(p.event_id) as open_spells
from {{ spine() }} s
left join spells p
    on p.customer_id = s.customer_id and p.loaded_at < s.as_of
    and coalesce(p.next_loaded_at, timestamp '9999-01-01') >= s.as_of
group by all
