-- why: An earlier month has ended.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as invoices
from {{ spine() }} s
left join {{ ref("invoices") }} i
    on i.customer_id = s.customer_id
    and year(i.issued_at) * 12 + month(i.issued_at) < year(s.as_of) * 12 + month(s.as_of)
group by all
