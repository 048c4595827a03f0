-- why: Parent and child are each bounded and the last hop is static.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    sum(l.quantity * p.list_price) filter (where p.category = 'hardware') as hardware_value,
    count(distinct p.product_id) as products_bought
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
left join {{ ref("invoice_lines") }} as l on l.invoice_id = i.invoice_id and l.added_at < s.as_of
left join {{ ref("products") }} as p on p.product_id = l.product_id
group by all
