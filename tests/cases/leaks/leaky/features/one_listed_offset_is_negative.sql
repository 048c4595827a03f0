-- why: Stepping back by -1 days steps forward.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as invoices
from {{ spine() }} s
cross join unnest([7, -1, 30]) as o(days)
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of - to_days(o.days)
group by all
