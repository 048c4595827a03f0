-- why: The version was recorded by the issue time, which is before as_of.
{{ feature(entity="invoice_id") }}
with graded as (
  select i.invoice_id, i.issued_at, l.risk_grade grade_at_issue, i.amount / nullif(l.credit_limit, 0) share_of_limit
  from {{ ref("invoices") }} i
  asof left join {{ ref("credit_limits") }} l on l.customer_id = i.customer_id and l.recorded_at <= i.issued_at
)
select s.invoice_id, s.as_of, g.grade_at_issue, g.share_of_limit
from {{ spine() }} s left join graded g on g.invoice_id = s.invoice_id and g.issued_at < s.as_of
