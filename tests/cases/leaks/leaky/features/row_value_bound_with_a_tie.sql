-- why: A row comparison falls through to its second field, which admits the invoice issued at as_of.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as n
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and (i.issued_at, i.invoice_id) < (s.as_of, 9999)
group by all
