-- why: BETWEEN includes rows loaded at as_of itself.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(e.event_id) as loads_30d
from {{ spine() }} as s
left join {{ ref("events") }} as e
    on e.customer_id = s.customer_id
    and e.loaded_at between s.as_of - interval 30 day and s.as_of
group by all
