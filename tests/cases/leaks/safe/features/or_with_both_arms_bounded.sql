-- why: Either outcome having passed implies that the invoice is known.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as actioned_invoices
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and (i.paid_at < s.as_of or i.disputed_at < s.as_of)
group by all
