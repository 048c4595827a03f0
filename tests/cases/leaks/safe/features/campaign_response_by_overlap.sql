-- why: Customers, campaigns and invoices are each bounded by their own known clock.
{{ feature(entity="customer_id") }}
with audience as (
  select s.customer_id, s.as_of, c.region_id
  from {{ spine() }} s
  left join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
), exposures as (
  select a.customer_id, a.as_of, k.campaign_id, k.discount, k.starts_at, least(k.ends_at, a.as_of) as observed_until
  from audience a
  left join {{ ref("campaigns") }} k on k.region_id = a.region_id and k.announced_at < a.as_of and k.starts_at < a.as_of
), responses as (
  select x.customer_id, x.as_of, x.campaign_id, x.discount, count(i.invoice_id) as orders
  from exposures x
  left join {{ ref("invoices") }} i on i.customer_id = x.customer_id and i.issued_at >= x.starts_at and i.issued_at < x.observed_until
  group by 1, 2, 3, 4
)
select customer_id, as_of,
  100.0 * count_if(orders > 0) / nullif(count(campaign_id), 0) as response_pct,
  min(discount) filter (where orders > 0) as smallest_discount_taken
from responses
group by 1, 2
