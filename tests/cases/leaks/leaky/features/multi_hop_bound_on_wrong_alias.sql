-- why: The second join repeats the parent's bound, so later lines get in.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    sum(l.quantity) as units_ordered
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
left join {{ ref("invoice_lines") }} as l on l.invoice_id = i.invoice_id and i.issued_at < s.as_of
group by all
