-- why: The lag reads a version that is recorded later.
{{ feature(entity="customer_id") }}
with changes as (
    select
        customer_id,
        recorded_at,
        credit_limit - lag(credit_limit) over w as delta,
        risk_grade > lag(risk_grade) over w as downgraded
    from {{ ref("credit_limits") }}
    window w as (partition by customer_id order by effective_at desc)
)
select
    s.customer_id,
    s.as_of,
    count(*) filter (where c.delta < 0) as limit_cuts,
    sum(c.downgraded::int) as downgrades,
    max_by(c.delta, c.recorded_at) as last_limit_change
from {{ spine() }} s
left join changes c on c.customer_id = s.customer_id and c.recorded_at < s.as_of
group by all
