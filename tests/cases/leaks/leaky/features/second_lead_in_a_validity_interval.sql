-- why: The version after next is compared with a time past as_of.
{{ feature(entity="customer_id") }}
with versions as (
    select *, lead(recorded_at, 2) over (partition by customer_id order by recorded_at) as retired_at from {{ ref("credit_limits") }}
)
select s.customer_id, s.as_of, count(v.credit_limit) as live_versions
from {{ spine() }} s
left join versions v
    on v.customer_id = s.customer_id and v.recorded_at < s.as_of and (v.retired_at is null or v.retired_at > s.as_of)
group by all
