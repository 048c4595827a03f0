-- why: The last order and the views after it are all loaded before as_of.
{{ feature(entity="customer_id") }}
with seen as (
  select s.customer_id, s.as_of, e.* exclude (customer_id, reviewed_at, is_fraud)
  from {{ spine() }} s left join {{ ref("events") }} e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
), marked as (
  select *, max(occurred_at) filter (event_type = 'order') over (partition by customer_id, as_of) as last_order
  from seen
)
select customer_id, as_of,
  count(*) filter (event_type = 'view' and (last_order is null or occurred_at > last_order)) as views_since_order
from marked group by all
