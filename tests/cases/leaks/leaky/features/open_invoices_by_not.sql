-- why: NOT of a NULL comparison is NULL, so only invoices that will be paid remain.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as not_yet_paid_count
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and not (i.paid_at < s.as_of)
group by all
