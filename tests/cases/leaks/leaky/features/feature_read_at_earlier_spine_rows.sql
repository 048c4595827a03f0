-- why: The earlier values exist only because other rows were asked for.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    max(h.late_rate) as peak_late_rate
from {{ spine() }} as s
left join {{ ref("customer_history") }} as h on h.customer_id = s.customer_id and h.as_of <= s.as_of
group by all
