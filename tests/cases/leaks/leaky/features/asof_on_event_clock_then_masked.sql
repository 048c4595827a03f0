-- why: An event that is not yet loaded wins the ASOF join and hides the one that was known.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, case when e.loaded_at < s.as_of then e.occurred_at end as last_seen_at
from {{ spine() }} s
asof left join {{ ref("events") }} e on e.customer_id = s.customer_id and e.occurred_at < s.as_of
