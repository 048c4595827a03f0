-- why: The CTE's column list gives the name loaded_at to the event clock.
{{ feature(entity="customer_id") }}
with log (customer_id, occurred_at, loaded_at) as (select customer_id, loaded_at, occurred_at from {{ ref("events") }})
select s.customer_id, s.as_of, count(e.loaded_at) as n
from {{ spine() }} s
left join log e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
group by all
