-- why: A customer with only future invoices loses its row, where one with none keeps a zero.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as invoices_so_far
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id
where i.issued_at < s.as_of or i.invoice_id is null
group by all
