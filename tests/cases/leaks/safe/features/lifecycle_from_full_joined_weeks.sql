-- why: Both weekly rollups are joined on the week, and only weeks that have ended are read.
{{ feature(entity="customer_id") }}
with orders as (
  select customer_id, date_trunc('week', issued_at) as wk, sum(amount) as revenue from {{ ref("invoices") }} group by 1, 2
), visits as (
  select customer_id, date_trunc('week', loaded_at) as wk, count(*) as visits from {{ ref("events") }} group by 1, 2
), weekly as (
  select coalesce(o.customer_id, v.customer_id) as customer_id, coalesce(o.wk, v.wk) as wk,
    coalesce(o.revenue, 0) as revenue, coalesce(v.visits, 0) as visits
  from orders o full outer join visits v on o.customer_id = v.customer_id and o.wk = v.wk
)
select s.customer_id, s.as_of,
  count(w.wk) as active_weeks,
  count(w.wk) filter (where w.visits > 0 and w.revenue = 0) as browse_only_weeks,
  sum(w.revenue) / nullif(sum(w.visits), 0) as revenue_per_visit
from {{ spine() }} s
left join weekly w on w.customer_id = s.customer_id and w.wk + interval '1 week' <= s.as_of
group by 1, 2
