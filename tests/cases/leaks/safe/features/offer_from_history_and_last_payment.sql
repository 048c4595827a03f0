-- why: Both features are read at this spine row, and the campaigns are bounded by one feature's as_of.
{{ feature(entity="customer_id") }}
with profile as (
  select h.*, p.last_days_late
  from {{ ref("customer_history") }} h
  left join {{ ref("last_payment") }} p using (customer_id, as_of)
)
select p.customer_id, p.as_of,
  case when p.late_rate > 0.5 or p.last_days_late > 10 then 0 else max(k.discount) end as best_offer,
  printf('%02d-%s', p.resolved_invoices, left(monthname(p.as_of), 3)) as offer_cell
from profile p
left join {{ ref("campaigns") }} k on k.announced_at < p.as_of and p.as_of between k.starts_at and k.ends_at
group by p.customer_id, p.as_of, p.late_rate, p.last_days_late, p.resolved_invoices
