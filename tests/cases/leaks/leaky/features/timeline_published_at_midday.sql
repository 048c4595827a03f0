-- why: A whole day's totals are published halfway through it.
{{ feature(entity="customer_id", event_time="day_start", known_at="day_end", ttl="14 days") }}
with daily as (
    select customer_id, date_trunc('day', loaded_at) as day_start, count(*) as events_that_day, avg(seconds) as mean_seconds_that_day
    from {{ ref("events") }}
    group by 1, 2
)
select *, day_start + interval 12 hour as day_end from daily
