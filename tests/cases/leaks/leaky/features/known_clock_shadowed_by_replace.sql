-- why: After REPLACE, loaded_at names the start of its day.
{{ feature(entity="customer_id") }}
with events as (
    select * replace (date_trunc('day', loaded_at) as loaded_at) from {{ ref("events") }}
)

select
    s.customer_id,
    s.as_of,
    sum(e.seconds) as logged_seconds
from {{ spine() }} as s
left join events as e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
group by all
