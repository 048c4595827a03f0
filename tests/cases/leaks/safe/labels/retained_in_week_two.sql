-- why: The window ends at the horizon, and events count only if loaded by then.
{{ label(entity="customer_id", horizon="14 days") }}
select s.customer_id, s.as_of, count(e.event_id) > 0 as retained_w2
from {{ spine() }} s
left join {{ ref("events") }} e on e.customer_id = s.customer_id
  and e.occurred_at >= s.as_of + interval 7 day and e.loaded_at <= s.as_of + interval 14 day
group by all
