-- why: A strict ASOF join on the known clock.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    c.credit_limit as recorded_limit,
    c.risk_grade as recorded_grade
from {{ spine() }} as s
asof left join {{ ref("credit_limits") }} as c
    on c.customer_id = s.customer_id
    and s.as_of > c.recorded_at
