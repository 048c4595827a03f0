-- why: Both DATE clocks are compared with the day of as_of, and pending closures fold to the same answer.
{{ feature(entity="customer_id") }}
with s as (
    select *, as_of::date as today from {{ spine() }}
),
t as (
    select
        s.customer_id,
        s.as_of,
        k.priority,
        (k.closed_on < s.today) is true as is_closed,
        case when k.closed_on < s.today then k.closed_on else s.today end - k.opened_on as age_days
    from s
    join {{ ref("tickets") }} k on k.customer_id = s.customer_id and k.opened_on <= s.today - 1
),
sla(priority, allowed_days) as (values (1, 2), (2, 5), (3, 10))
select
    t.customer_id,
    t.as_of,
    sum(case when not is_closed then 4 - t.priority else 0 end) as weighted_backlog,
    avg((age_days > allowed_days)::int) as sla_breach_rate
from t
left join sla on sla.priority = t.priority
group by 1, 2
