-- why: Which version came first never changes afterwards.
{{ feature(entity="customer_id") }}
with earliest as (
    select customer_id, recorded_at, credit_limit
    from {{ ref("credit_limits") }}
    qualify row_number() over (partition by customer_id order by recorded_at) = 1
)

select
    s.customer_id,
    s.as_of,
    e.credit_limit as opening_limit
from {{ spine() }} as s
left join earliest as e on e.customer_id = s.customer_id and e.recorded_at < s.as_of
