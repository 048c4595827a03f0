-- why: Casting fractional days to an integer rounds up, so afternoon rows see the rest of their day.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as n
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and epoch(i.issued_at) / 86400 < (epoch(s.as_of) / 86400)::int
group by all
