-- why: A month of 30.44 days has passed, however it is rounded.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as invoices
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and date_diff('day', i.issued_at, s.as_of) / 30.44 between 1 and 3
group by all
