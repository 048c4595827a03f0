-- why: The invoice and the older ones still open are issued before as_of.
{{ feature(entity="invoice_id") }}
select s.invoice_id, s.as_of, count(o.invoice_id) open_ahead, coalesce(sum(o.amount), 0) amount_ahead
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.invoice_id = s.invoice_id and i.issued_at < s.as_of
left join {{ ref("invoices") }} o on o.customer_id = i.customer_id and o.issued_at < i.issued_at
  and (o.paid_at is null or o.paid_at >= s.as_of)
group by 1, 2
