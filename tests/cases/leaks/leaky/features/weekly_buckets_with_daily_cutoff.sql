-- why: The bucket is a week wide and the cutoff backs off only to midnight.
{{ feature(entity="customer_id") }}
with weekly as (
    select customer_id, date_trunc('week', loaded_at) as week_start, count(*) as events
    from {{ ref("events") }}
    group by all
)

select
    s.customer_id,
    s.as_of,
    avg(w.events) as weekly_event_rate
from {{ spine() }} as s
left join weekly as w on w.customer_id = s.customer_id and w.week_start < date_trunc('day', s.as_of)
group by all
