-- why: The ending is returned only if it falls by matures_at.
{{ label(entity="customer_id", horizon="45 days", event="churned") }}
select s.customer_id, s.as_of, c.churned_at as ended_at, 'churned' as ended_as
from {{ spine() }} as s
join {{ ref("customers") }} as c
    on c.customer_id = s.customer_id
    and c.churned_at >= s.as_of
    and c.churned_at <= s.matures_at
