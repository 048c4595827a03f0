-- why: >= is right only for an inclusive source.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    c.credit_limit as granted_limit
from {{ spine() }} as s
asof left join {{ ref("credit_limits") }} as c
    on c.customer_id = s.customer_id
    and s.as_of >= c.recorded_at
