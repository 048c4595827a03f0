-- why: A week of loads is read only after it has ended.
{{ feature(entity="customer_id") }}
with weekly as (
    select customer_id, time_bucket(interval '7 days', loaded_at) as week_start, sum(seconds) as seconds
    from {{ ref("events") }}
    group by 1, 2
)

select spine.customer_id, spine.as_of,
    list(weekly.seconds order by weekly.week_start desc)[1] as latest_week,
    avg(weekly.seconds) as usual_week,
    latest_week / nullif(usual_week, 0) as usage_ratio
from {{ spine() }} as spine
left join weekly on spine.customer_id = weekly.customer_id
    and weekly.week_start + interval '7 days' <= spine.as_of
    and weekly.week_start >= spine.as_of - interval '8 weeks'
group by 1, 2
