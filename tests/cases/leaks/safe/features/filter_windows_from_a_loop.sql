-- why: The join holds the upper bound and each FILTER only narrows it.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    {% for days in [7, 30, 90] %}
    count(e.event_id) filter (where e.occurred_at >= s.as_of - interval {{ days }} day) as events_{{ days }}d,
    {% endfor %}
    max(e.seconds) as longest_event_seconds
from {{ spine() }} as s
left join {{ ref("events") }} as e
    on e.customer_id = s.customer_id
    and e.loaded_at < s.as_of
group by all
