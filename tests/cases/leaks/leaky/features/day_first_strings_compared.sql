-- why: With the day first, an earlier string can be a later date.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as invoices
from {{ spine() }} s
left join {{ ref("invoices") }} i
    on i.customer_id = s.customer_id and strftime(i.issued_at, '%d-%m-%Y') < strftime(s.as_of, '%d-%m-%Y')
group by all
