-- why: Each row is an event at its load time, and the subquery reads only events loaded earlier.
{{ dataset(key="event_id") }}
select
    e.event_id,
    e.customer_id,
    e.loaded_at as as_of,
    date_diff('minute', e.occurred_at, e.loaded_at) as load_delay_minutes,
    (select max(p.occurred_at) from {{ ref("events") }} p
     where p.customer_id = e.customer_id and p.loaded_at < e.loaded_at) as previous_activity_at
from {{ ref("events") }} e
where e.event_type in ('login', 'signup') and coalesce(e.seconds, 0) < 400
