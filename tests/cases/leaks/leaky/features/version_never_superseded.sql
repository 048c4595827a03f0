-- why: superseded_at is null picks the final version.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    c.credit_limit as active_limit
from {{ spine() }} as s
left join {{ ref("credit_limits") }} as c
    on c.customer_id = s.customer_id
    and c.recorded_at < s.as_of
    and c.superseded_at is null
