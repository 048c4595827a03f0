-- why: Only a customer's last spine row keeps its value.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    e.event_type as top_event_type
from {{ spine() }} as s
left join {{ ref("events") }} as e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
qualify row_number() over (partition by s.customer_id order by s.as_of desc, e.occurred_at desc, e.event_id desc) = 1
