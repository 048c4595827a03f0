-- why: With > an invoice paid exactly at as_of already counts as closed.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as outstanding_count
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and (i.paid_at is null or i.paid_at > s.as_of)
group by all
