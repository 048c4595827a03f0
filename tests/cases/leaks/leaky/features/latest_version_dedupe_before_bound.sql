-- why: Older versions are discarded before the bound could choose them.
{{ feature(entity="customer_id") }}
with latest as (
    select customer_id, recorded_at, credit_limit
    from {{ ref("credit_limits") }}
    qualify row_number() over (partition by customer_id order by recorded_at desc) = 1
)

select
    s.customer_id,
    s.as_of,
    l.credit_limit as deduplicated_limit
from {{ spine() }} as s
left join latest as l on l.customer_id = s.customer_id and l.recorded_at < s.as_of
