-- why: The ranking is over the source's customers as they stood at each as_of, not over spine rows.
{{ feature(entity="customer_id") }}
with cutoffs as (
  select as_of from {{ spine() }} group by as_of
), spend as (
  select d.as_of, c.customer_id, c.region_id, coalesce(sum(i.amount), 0) as revenue
  from cutoffs d
  join {{ ref("customers") }} c on c.created_at < d.as_of
  left join {{ ref("invoices") }} i on i.customer_id = c.customer_id and i.issued_at < d.as_of
  group by 1, 2, 3
), ranked as (
  select as_of, customer_id,
    ntile(4) over (partition by as_of order by revenue, customer_id) as revenue_quartile,
    cume_dist() over (partition by as_of, region_id order by revenue) as regional_standing
  from spend
)
select s.customer_id, s.as_of, r.revenue_quartile, r.regional_standing
from {{ spine() }} s
left join ranked r on r.customer_id = s.customer_id and r.as_of = s.as_of
