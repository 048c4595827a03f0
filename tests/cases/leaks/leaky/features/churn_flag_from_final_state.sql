-- why: churned_at is not null reveals a later churn.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    c.churned_at is not null as has_churned
from {{ spine() }} as s
left join {{ ref("customers") }} as c on c.customer_id = s.customer_id and c.created_at < s.as_of
