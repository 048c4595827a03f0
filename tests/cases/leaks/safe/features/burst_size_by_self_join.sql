-- why: Both sides of the pair of events were loaded before as_of.
{{ feature(entity="customer_id") }}
with seen as (
    select s.customer_id, s.as_of, e.event_id, e.occurred_at, e.event_type
    from {{ spine() }} s
    left join {{ ref("events") }} e
        on e.customer_id = s.customer_id and e.loaded_at < s.as_of and s.as_of - e.occurred_at <= interval 21 days
),
bursts as (
    select a.customer_id, a.as_of, a.event_id, count(b.event_id) as followers
    from seen a
    left join seen b
        on b.customer_id = a.customer_id and b.as_of = a.as_of
        and b.occurred_at > a.occurred_at and b.occurred_at <= a.occurred_at + interval 48 hours
    group by 1, 2, 3
)
select customer_id, as_of, max(followers) as biggest_burst, count_if(followers >= 2) as bursts_21d
from bursts
group by 1, 2
