-- why: A review can be stamped before its late-loaded row is known.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(e.event_id) as reviewed_event_count
from {{ spine() }} as s
left join {{ ref("events") }} as e
    on e.customer_id = s.customer_id
    and e.reviewed_at < s.as_of
group by all
