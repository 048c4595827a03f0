-- why: The FILTER guards the count, but not the maximum beside it.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) filter (where i.issued_at < s.as_of) as guarded_count,
    max(i.amount) as peak_amount
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
group by all
