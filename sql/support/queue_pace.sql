-- How the queue has been doing, over each window in featurestore.toml. The join holds the bound that matters,
-- and each FILTER only narrows it. Windows are measured on stopped_at, so a long stage counts when it ends.
{{ feature(entity="queue") }}
select
    s.queue,
    s.as_of,
    {% for days in var("queue_windows") %}
    {% set recent = "g.stopped_at > s.as_of - interval " ~ days ~ " day" %}
    avg(g.hours) filter (where {{ recent }}) as queue_hours_{{ days }}d,
    {{ share("g.stopped_as = 'resolved'") }} filter (where {{ recent }}) as queue_resolve_rate_{{ days }}d,
    {% endfor %}
from {{ spine() }} as s
left join {{ ref("case_stages") }} as g
    on g.queue = s.queue
    and g.started_at <= s.as_of
    and g.stopped_at <= s.as_of
group by all
