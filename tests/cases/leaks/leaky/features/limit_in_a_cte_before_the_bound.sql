-- why: The twenty largest invoices are chosen over all time.
{{ feature(entity="customer_id") }}
with largest as (select * from {{ ref("invoices") }} order by amount desc, invoice_id limit 20)
select s.customer_id, s.as_of, count(l.invoice_id) as large_invoices
from {{ spine() }} s
left join largest l on l.customer_id = s.customer_id and l.issued_at < s.as_of
group by all
