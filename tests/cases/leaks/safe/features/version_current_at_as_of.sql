-- why: The open-item idiom on superseded_at picks the version then in force.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    c.credit_limit as limit_in_force
from {{ spine() }} as s
left join {{ ref("credit_limits") }} as c
    on c.customer_id = s.customer_id
    and c.recorded_at < s.as_of
    and (c.superseded_at is null or c.superseded_at >= s.as_of)
