-- why: Unpaid invoices are ranked by when they will be paid.
{{ feature(entity="customer_id") }}
select distinct on (s.customer_id, s.as_of) s.customer_id, s.as_of, i.amount as next_amount
from {{ spine() }} s
left join {{ ref("invoices") }} i
    on i.customer_id = s.customer_id and i.issued_at < s.as_of and (i.paid_at is null or i.paid_at >= s.as_of)
order by s.customer_id, s.as_of, i.paid_at, i.invoice_id
