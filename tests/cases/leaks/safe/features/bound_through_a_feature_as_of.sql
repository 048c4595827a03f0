-- why: The referenced feature's as_of is the spine's, so it can carry the bound.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) - h.resolved_invoices as unresolved_invoices
from {{ spine() }} as s
join {{ ref("customer_history") }} as h on h.customer_id = s.customer_id and h.as_of = s.as_of
left join {{ ref("invoices") }} as i on i.customer_id = h.customer_id and i.issued_at < h.as_of
group by s.customer_id, s.as_of, h.resolved_invoices
