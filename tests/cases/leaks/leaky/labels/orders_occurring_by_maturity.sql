-- why: Events inside the window may be loaded after it closes.
{{ label(entity="customer_id", horizon="7 days") }}
select s.customer_id, s.as_of, count(e.event_id) > 0 as will_order
from {{ spine() }} as s
left join {{ ref("events") }} as e
    on e.customer_id = s.customer_id
    and e.event_type = 'order'
    and e.occurred_at >= s.as_of
    and e.occurred_at <= s.matures_at
group by all
