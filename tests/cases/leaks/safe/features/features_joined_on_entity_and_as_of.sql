-- why: Both referenced features are read at this spine row.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    h.late_rate * p.last_days_late as weighted_last_lateness
from {{ spine() }} as s
left join {{ ref("customer_history") }} as h on h.customer_id = s.customer_id and h.as_of = s.as_of
left join {{ ref("last_payment") }} as p on p.customer_id = s.customer_id and p.as_of = s.as_of
