-- why: The member list is bounded by the same as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(*) as bulk_invoices
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
where i.invoice_id in (
    select l.invoice_id from {{ ref("invoice_lines") }} as l where l.quantity >= 6 and l.added_at < s.as_of
)
group by all
