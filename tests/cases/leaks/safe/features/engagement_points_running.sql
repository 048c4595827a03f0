-- why: Points accumulate in load order, and peers share one total.
{{ feature(entity="customer_id") }}
with pts as (
  select customer_id, loaded_at,
    sum(case event_type when 'order' then 10 when 'login' then 2 else 1 end) as points
  from {{ ref("events") }} group by all
), cum as (
  select customer_id, loaded_at, sum(points) over (partition by customer_id order by loaded_at) as total from pts
)
select s.customer_id, s.as_of, ifnull(total, 0) as points, ln(1 + ifnull(total, 0)) as log_points
from {{ spine() }} s asof left join cum on s.customer_id = cum.customer_id and s.as_of > cum.loaded_at
