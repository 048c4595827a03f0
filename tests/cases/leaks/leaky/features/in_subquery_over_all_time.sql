-- why: The member list includes lines added later.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(*) as wholesale_invoices
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
where i.invoice_id in (select l.invoice_id from {{ ref("invoice_lines") }} as l where l.quantity >= 6)
group by all
