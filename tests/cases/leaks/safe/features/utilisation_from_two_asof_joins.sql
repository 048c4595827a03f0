-- why: Each ASOF join runs on its source's known clock, with the strictness that the source needs.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    round(100.0 * b.balance / nullif(l.credit_limit, 0), 2) as utilisation_pct,
    greatest(l.credit_limit - b.balance, 0) as headroom,
    list_position(['A', 'B', 'C', 'D'], l.risk_grade) as grade_ordinal,
    date_diff('hour', b.snapshot_at, s.as_of) as balance_age_hours
from {{ spine() }} s
asof left join {{ ref("balances") }} b on s.customer_id = b.customer_id and s.as_of >= b.snapshot_at
asof left join {{ ref("credit_limits") }} l on s.customer_id = l.customer_id and s.as_of > l.recorded_at
