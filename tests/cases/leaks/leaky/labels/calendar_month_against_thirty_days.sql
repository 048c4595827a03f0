-- why: A month is longer than the thirty-day horizon in January and March.
{{ label(entity="customer_id", horizon="30 days") }}
select s.customer_id, s.as_of, count(i.invoice_id) as n
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at between s.as_of and s.as_of + interval 1 month
group by all
