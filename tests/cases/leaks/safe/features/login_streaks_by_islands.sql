-- why: The islands are found among the days that one spine row can see.
{{ feature(entity="customer_id") }}
with days as (
    select distinct s.customer_id, s.as_of, cast(e.occurred_at as date) as active_day
    from {{ spine() }} s
    inner join {{ ref("events") }} e using (customer_id)
    where e.loaded_at < s.as_of and e.event_type in ('login', 'view')
),
islands as (
    select *, active_day - (row_number() over (partition by customer_id, as_of order by active_day))::int as island
    from days
),
streaks as (
    select customer_id, as_of, island, count(*) as streak_days, max(active_day) as last_day
    from islands
    group by all
)
select
    customer_id,
    as_of,
    max(streak_days) as longest_streak,
    coalesce(max(streak_days) filter (last_day >= as_of::date - 1), 0) as current_streak
from streaks
group by all
