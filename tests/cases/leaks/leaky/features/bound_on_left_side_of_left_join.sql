-- why: A condition in ON does not remove rows of the left side.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(distinct i.invoice_id) as itemised_invoices,
    sum(l.quantity) as itemised_units
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
left join {{ ref("invoice_lines") }} as l
    on l.invoice_id = i.invoice_id
    and i.issued_at < s.as_of
    and l.added_at < s.as_of
group by all
