-- why: Sessions are cut within one spine row, from events already loaded.
{{ feature(entity="customer_id") }}
with visible as (
    select s.customer_id, s.as_of, e.event_id, e.occurred_at, e.seconds
    from {{ spine() }} s
    join {{ ref("events") }} e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
),
flagged as (
    select
        *,
        case
            when occurred_at - lag(occurred_at) over w <= interval 18 hour then 0
            else 1
        end as is_new_session
    from visible
    window w as (partition by customer_id, as_of order by occurred_at, event_id)
),
numbered as (
    select *, sum(is_new_session) over (partition by customer_id, as_of order by occurred_at, event_id rows unbounded preceding) as session_no
    from flagged
),
sessions as (
    select customer_id, as_of, session_no, count(*) as hits, epoch(max(occurred_at) - min(occurred_at)) / 60 as minutes
    from numbered
    group by customer_id, as_of, session_no
)
select
    customer_id,
    as_of,
    count(*) as n_sessions,
    avg(hits) as hits_per_session,
    max(minutes) as longest_session_minutes,
    count_if(hits = 1) / count(*) as bounce_rate
from sessions
group by customer_id, as_of
