-- why: The encoding accumulates payments in the order in which both payment and customer were known.
{{ feature(entity="customer_id") }}
with y as (
  select c.segment, greatest(i.paid_at,c.created_at) t, (i.days_late>0)::int target
  from {{ ref("invoices") }} i join {{ ref("customers") }} c using(customer_id)
  where i.paid_at is not null
), g as (
  select segment, t, sum(target) pos, count(*) n from y group by 1,2
), te as (
  select segment, t,
    (sum(pos) over(partition by segment order by t)+2.5)/(sum(n) over(partition by segment order by t)+10) te_segment
  from g
), base as (
  select s.*, c.segment from {{ spine() }} s
  left join {{ ref("customers") }} c on c.customer_id=s.customer_id and c.created_at<s.as_of
)
select b.customer_id, b.as_of, coalesce(te_segment,0.25) te_segment
from base b asof left join te on b.segment=te.segment and b.as_of>te.t
