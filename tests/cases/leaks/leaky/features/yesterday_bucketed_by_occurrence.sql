-- why: Yesterday's bucket keeps growing as late events are loaded.
{{ feature(entity="customer_id") }}
with daily as (
    select customer_id, occurred_at::date as dt, count(*) as hits, sum(seconds) as dwell
    from {{ ref("events") }}
    group by all
)
select
    s.customer_id,
    s.as_of,
    coalesce(d1.hits, 0) as hits_yesterday,
    coalesce(d7.hits, 0) as hits_same_day_last_week,
    coalesce(d1.dwell, 0) - coalesce(d7.dwell, 0) as dwell_change
from {{ spine() }} s
left join daily d1 on d1.customer_id = s.customer_id and d1.dt = s.as_of::date - 1
left join daily d7 on d7.customer_id = s.customer_id and d7.dt = s.as_of::date - 7
