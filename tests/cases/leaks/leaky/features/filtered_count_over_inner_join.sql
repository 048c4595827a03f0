-- why: With no history, the count is 0 if invoices will come and NULL if they will not.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) filter (where i.issued_at < s.as_of) as earlier_invoice_count
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
group by all
