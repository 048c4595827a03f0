-- why: Days are bucketed by load time and read once they have ended, with a baseline of earlier days.
{{ feature(entity="customer_id") }}
with daily as (
    select customer_id, time_bucket(interval '1 day', loaded_at) as day_start, count(*) as n,
           count_if(hour(occurred_at) not between 6 and 22) as night
    from {{ ref("events") }}
    group by 1, 2
),
scored as (
    select customer_id, day_start + interval '1 day' as day_end, night,
           n - avg(n) over (
               partition by customer_id order by day_start
               range between interval 28 days preceding and interval 1 day preceding
           ) as excess
    from daily
)
select s.customer_id, s.as_of,
       case when s.as_of - d.day_end < interval 7 days then d.excess end as excess_events,
       d.night as night_events
from {{ spine() }} s
asof left join scored d on d.customer_id = s.customer_id and d.day_end <= s.as_of
