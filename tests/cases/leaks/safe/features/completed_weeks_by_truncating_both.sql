-- why: Truncating both sides leaves out the week in progress.
{{ feature(entity="customer_id") }}
with weekly as (
    select customer_id, date_trunc('week', loaded_at) as week_start, count(*) as events
    from {{ ref("events") }}
    group by all
)

select
    s.customer_id,
    s.as_of,
    avg(w.events) as events_per_active_week
from {{ spine() }} as s
left join weekly as w on w.customer_id = s.customer_id and w.week_start < date_trunc('week', s.as_of)
group by all
